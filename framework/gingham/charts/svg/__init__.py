"""The SVG renderer of charts, which the report uses.

It does not use matplotlib, whose import alone takes longer than generating a report. Names are
written as SVG text, so the viewer's fonts render any writing system.
"""

"""The summary, tables, charts and report section of a biomarker panel."""

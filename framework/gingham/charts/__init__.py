"""Declarative charts, and their matplotlib and SVG renderers."""

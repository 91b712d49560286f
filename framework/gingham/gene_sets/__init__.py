"""Gene set enrichment (over-representation analysis) of biclusters and panels."""

"""The final fit and the held-out estimates of one selection analysis."""

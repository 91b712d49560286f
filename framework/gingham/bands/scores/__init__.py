"""Scores of a seriation: global banding score (GBS), log-likelihood ratio and flip count."""

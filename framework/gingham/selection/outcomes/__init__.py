"""Class labels: validation, permutation, performance metrics and confidence intervals."""

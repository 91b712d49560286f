"""The procedure that is fitted in each fold, and its nested cross-validation."""

"""The adjustment of features for batches and covariates."""

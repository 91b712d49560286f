"""The fitted panel as a predictive model for new samples."""

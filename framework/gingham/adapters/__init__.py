"""scikit-learn estimators wrapped as gingham selectors and classifiers."""

"""Tree classifiers, and the tree builder that the tree selectors also use."""

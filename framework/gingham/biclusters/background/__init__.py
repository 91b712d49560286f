"""The background model of row and column effects."""

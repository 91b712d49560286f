"""Speed of every registered method."""

"""Speed of reading input files and of writing reports."""

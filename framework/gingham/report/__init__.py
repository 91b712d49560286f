"""The HTML report of a run, and the display of results in notebooks."""

"""The result directory, its file formats, and the text formatting that all results share."""

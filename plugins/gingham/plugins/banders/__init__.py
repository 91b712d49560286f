"""Built-in banders: seriation methods for binary matrices."""

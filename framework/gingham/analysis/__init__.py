"""The contract between the pipeline and a type of analysis, and the code that all types share."""

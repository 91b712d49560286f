"""Feature extraction: selectors whose panels consist of features derived from all inputs."""

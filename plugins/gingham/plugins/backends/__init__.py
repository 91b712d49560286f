"""The backends that a spec can select by name."""

"""The command-line interface. Heavy imports are deferred until a command runs."""

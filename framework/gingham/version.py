"""The version of gingham, importable from any layer."""

VERSION = "0.1.0"

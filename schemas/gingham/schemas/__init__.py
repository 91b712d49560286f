"""The JSON Schemas of the run spec and of result.json, as `gingham schema` prints them."""

"""The path from a spec to a saved result: plan, run, record provenance, save and load."""

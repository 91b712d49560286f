"""Run specs: their models, their files and their JSON Schema."""

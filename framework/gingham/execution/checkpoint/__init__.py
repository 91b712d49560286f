"""Checkpoints of finished tasks, from which an interrupted run resumes."""

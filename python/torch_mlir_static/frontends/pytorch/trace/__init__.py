"""Runs a model on tensors without data, and notes what it computes, reads and changes."""

"""Plumbing that knows nothing of models or IR."""

"""From traced graphs to torch-dialect IR."""

"""Reading and building torch-dialect IR from Python."""

"""`aten` ops for the operators that take sizes, which torch-mlir converts by a guess."""

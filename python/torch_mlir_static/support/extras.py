"""The commands that install the optional packages."""

TOSA_TOOLS = "pip install --no-deps tosa-tools==2026.11.0"
"""Its own pins of NumPy and ml_dtypes exclude onnx, and nothing that we call needs them."""


def install(extra: str) -> str:
    return f"pip install 'torch-mlir-static[{extra}]'"

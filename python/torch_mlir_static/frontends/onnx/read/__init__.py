"""From a file or a `ModelProto` to IR with `onnx.*` operators."""

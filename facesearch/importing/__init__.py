"""Makes a model folder from another maker's ONNX recogniser."""

"""Storage that knows nothing of pixels: the folder scan, the catalogue and the vector index."""

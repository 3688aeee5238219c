"""The DeepID2 paper's own way to train: no teacher, and a network for each patch."""

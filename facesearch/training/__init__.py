"""Training of both networks. Needs the `train` extra."""

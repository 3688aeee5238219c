"""The networks, the scoring model and the model folder that holds them."""

"""The local page and its API, over the same library calls as the command line."""

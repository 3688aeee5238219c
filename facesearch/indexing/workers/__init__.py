"""The processes that analyse photos: on this machine, or on a cluster."""

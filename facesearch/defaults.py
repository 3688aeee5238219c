"""Defaults that the library and the command line share."""

MIN_PROBABILITY = 0.9
"""A face this likely to be the same person is a match."""
NEAREST = 10
"""How many faces a query gives when it has neither a least probability nor a number."""

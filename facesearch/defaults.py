"""Numbers that several parts share. Importing them loads nothing else."""

MIN_PROBABILITY = 0.8
"""A face this likely to be the same person is a match."""
NEAREST = 10
"""How many faces a query gives when it has neither a least probability nor a number."""
WEAK = 0.5
"""A face of lower quality may join a group of faces, but never start one or link two."""
POSTER_TIME = 1.0
"""Seconds into a video, for its thumbnail. Many fade in from black."""

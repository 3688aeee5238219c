"""Writes results out: sheets of pictures, and names."""

"""Finds the faces that match a query."""

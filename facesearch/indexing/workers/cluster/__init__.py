"""Indexing on a Ray cluster. Only the cluster extra imports it."""

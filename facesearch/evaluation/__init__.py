"""Verification, search and detection protocols."""

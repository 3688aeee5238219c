"""Reads and writes the XMP metadata that photo managers share."""

"""From a file to its pixels and metadata."""

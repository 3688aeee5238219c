"""From a file to aligned faces and their signatures."""

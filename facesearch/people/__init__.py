"""Who is in the photos: grouping, names and corrections."""

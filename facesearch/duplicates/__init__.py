"""Finds the copies in a collection, chooses what to keep, and sets the rest aside with undo.

Places in a picture are fractions of its upright sides, and a transform is a 3×3 matrix on those.
"""

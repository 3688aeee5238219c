"""The aligned crop, which is what every extractor is given."""

CROP = 96
"""Side of the aligned crop that a gallery stores."""
VIEW = 80
"""Side of the crop's middle, which the residual extractor and the papers' networks see."""

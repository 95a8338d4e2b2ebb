"""The two papers' simulation studies: their designs, quirks, measures and tables."""

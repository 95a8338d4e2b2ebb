"""This package reads the columns of a user's data as numbers or labels, and chooses its rows."""

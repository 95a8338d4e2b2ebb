"""Turning results into tables, figures and progress bars for people to read."""

"""This package reads users' data files as data frames."""

"""This package reads formulas such as y ~ a + b, and makes their columns."""

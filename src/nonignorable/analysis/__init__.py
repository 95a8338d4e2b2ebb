"""The estimators for users' own data: checks, right defaults, and results."""

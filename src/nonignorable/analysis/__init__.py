"""The estimators applied to users' own data, with checks, safe defaults and results."""

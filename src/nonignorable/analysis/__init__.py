"""This package applies the estimators to users' own data, with checks, safe defaults
and results.
"""

"""Proxy pattern-mixture estimators of a mean."""

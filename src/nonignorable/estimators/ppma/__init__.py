"""Estimating a mean by proxy pattern-mixture analysis (PPMA).

Y is the outcome, and X the proxy, which is its prediction from the covariates. Response is assumed
to depend on Y* = X + λY alone. docs/ppma.md describes the methods.
"""

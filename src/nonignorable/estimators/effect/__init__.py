"""Estimating a trial's treatment effect by the mixed model for repeated measures.

A fitted model is held as a "whitener": for each visit, the weights that turn a subject's covariates
and outcomes into that visit's standardised residual.
"""

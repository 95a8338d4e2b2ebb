"""Daniels, Chatterjee and Wang's study of DIC and posterior predictive loss (PPL)."""

"""Model comparison for a trial with dropout."""

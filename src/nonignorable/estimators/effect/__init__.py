"""A trial's treatment effect, from the mixed model for repeated measures."""

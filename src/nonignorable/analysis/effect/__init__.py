"""The treatment effect at every visit, under assumptions about those who left."""

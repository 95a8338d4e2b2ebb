"""The two published simulation studies, and their comparison with print."""

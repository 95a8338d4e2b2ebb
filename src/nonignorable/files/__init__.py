"""Reading users' data files."""

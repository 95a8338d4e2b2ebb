"""Reading users' data files as data frames."""

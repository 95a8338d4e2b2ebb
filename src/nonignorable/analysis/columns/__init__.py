"""Reading the columns of a user's data as numbers or labels, and choosing its rows."""

"""Survey designs, and the replicates that give an estimate's variance under them."""

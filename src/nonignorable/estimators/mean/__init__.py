"""The estimators of a mean or a proportion in a survey, as the library uses them."""

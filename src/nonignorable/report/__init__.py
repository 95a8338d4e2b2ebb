"""This package writes the HTML report and draws its figures."""

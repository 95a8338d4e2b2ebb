"""Writing the HTML report and drawing its figures."""

"""The reproduction report and its figures."""

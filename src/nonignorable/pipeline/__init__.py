"""What the workflow needs besides the science: its settings, grid, jobs and results folder."""

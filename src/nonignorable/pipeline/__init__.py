"""What the workflow needs besides the science: its settings, jobs and results folder."""

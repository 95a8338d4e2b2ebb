"""What the workflow needs besides the science: its configuration, stamps, jobs and locks."""

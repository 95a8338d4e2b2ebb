"""Speed and memory as ratios measured in one run, and the slow checks of coverage."""

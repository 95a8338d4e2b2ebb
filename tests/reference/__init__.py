"""Independent implementations that the tests and benchmarks compare against."""

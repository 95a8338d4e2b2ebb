"""Shards: writing, verifying, migrating and reusing them."""

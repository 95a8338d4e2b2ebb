"""Writing, verifying, migrating and reusing shards.

A shard is the Parquet file that holds the rows of one cell of a simulation study.
"""

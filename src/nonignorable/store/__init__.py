"""This package writes, verifies, migrates and reuses shards.

A shard is the Parquet file that holds the rows of one cell of a simulation study.
"""

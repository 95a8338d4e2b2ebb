"""What the Snakemake workflow needs: its settings, its plan, its jobs and its results folder.

A cell is one combination of a study's factors. A shard is the Parquet file that holds a cell's
rows, and a chunk is a part of one. docs/architecture.md explains what makes them out of date.
"""

"""Statistical methods on arrays. Nothing here knows of files, settings or printed tables."""

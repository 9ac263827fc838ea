"""Releases: Parquet shards, media, a card and a manifest in one folder."""

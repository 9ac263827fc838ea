"""Runs: asking a model, and the folder that records it."""

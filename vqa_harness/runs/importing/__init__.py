"""Replies that were made elsewhere, scored into a run folder."""

"""Tests and intervals beyond a single score. SciPy is imported only by what needs it."""

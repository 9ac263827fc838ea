"""What both benchmarks need and neither owns. Private: nothing here is a public interface.

Python imports this package at start-up (see `autoload`), so this file stays empty.
"""

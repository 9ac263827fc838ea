"""The photo style: an image model repaints each scaffold, and a local check compares the two."""

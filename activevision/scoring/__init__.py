"""Reading an exact answer out of a reply."""

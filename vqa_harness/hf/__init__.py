"""What `datasets` and `evaluate` load: the builder, the metric base and the name hooks."""

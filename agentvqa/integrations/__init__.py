"""Both benchmarks in other harnesses. This sits above both, and nothing imports it."""

"""The types that every layer shares: items, messages, benchmarks, errors and limits."""

"""What a call is billed for."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Usage:
    """Billed tokens. Input includes the cache's reads and writes, and output the reasoning."""

    input_tokens: int
    output_tokens: int
    reasoning_tokens: int = 0
    cached_tokens: int = 0
    cache_write_tokens: int = 0

"""What the readers of replies share. Every step takes time linear in the reply's length."""

from dataclasses import dataclass

# Raised whenever some reply would be read differently. A run records it.
READERS_VERSION = 2


@dataclass(frozen=True)
class Reading:
    """What a reply commits to, if anything. `rule` says how it was read, or why nothing was."""

    value: str | None
    rule: str

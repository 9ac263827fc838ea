"""What the readers of replies share. Every step takes time linear in the reply's length."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Reading:
    """What a reply commits to, if anything. `rule` says how it was read, or why nothing was."""

    value: str | None
    rule: str

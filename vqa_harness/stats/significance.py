"""When a result counts as more than chance."""

from collections.abc import Sequence

ALPHA = 0.05


def holm(p_values: Sequence[float]) -> list[float]:
    """Holm's adjusted p-values: below `ALPHA`, that is the risk of any false finding at all."""
    adjusted = list(p_values)
    floor = 0.0
    for rank, index in enumerate(sorted(range(len(p_values)), key=p_values.__getitem__)):
        adjusted[index] = floor = max(floor, min((len(p_values) - rank) * p_values[index], 1.0))
    return adjusted

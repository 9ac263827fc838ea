"""Where things go in a chart. The templates turn these positions into SVG."""

import math
from collections.abc import Iterable, Sequence
from dataclasses import dataclass

from vqa_harness.report.content import Axis, Interval, Plot, Table, Unit

PLOT_SIZE_PX = (360, 250)
# Left, top, right and bottom of the area inside the axes.
PLOT_AREA_PX = (50, 10, 342, 208)
MAX_TICKS = 6
MAX_BAR_TICKS = 5
_WHOLE = ("count", "level")


@dataclass(frozen=True)
class Scale:
    """Maps the values `low` to `high` on the positions `start` to `end`."""

    low: float
    high: float
    start: float
    end: float
    ticks: Sequence[tuple[float, str]]
    log: bool = False

    def __call__(self, value: float) -> float:
        value = math.log10(value) if self.log else value
        share = min(max((value - self.low) / (self.high - self.low), 0), 1)
        return round(self.start + share * (self.end - self.start), 2)


def bar_scale(table: Table) -> Scale | None:
    """For a table's drawn column, in percent of that column's width."""
    if table.drawn is None:
        return None
    columns = [table.drawn] + [column for column in table.columns if column == table.mark]
    values = _extent(table.cell(row, column) for row in table.rows for column in columns)
    values += [table.mark] if isinstance(table.mark, float) else []
    if table.drawn.unit == "points":
        values += [-value for value in values]
    return _linear(values, table.drawn.unit, 0, 100, MAX_BAR_TICKS)


def whole_scale() -> Scale:
    """From 0% to 100%, so that a low score looks low."""
    return _linear([1], "share", 0, 100, MAX_BAR_TICKS)


def plot_scales(plot: Plot) -> tuple[Scale, Scale]:
    left, top, right, bottom = PLOT_AREA_PX
    xs = [x for series in plot.series for x, _ in series.points]
    ys = _extent(y for series in plot.series for _, y in series.points)
    if plot.square:
        xs = ys = xs + ys
    return _scale(plot.x, xs, left, right), _scale(plot.y, ys, bottom, top)


def fitted_line(fit: tuple[float, float], x: Scale, y: Scale) -> list[tuple[float, float]]:
    """The ends of the part of a line that lies inside the axes."""
    intercept, slope = fit
    start, end = x.low, x.high
    if slope:
        enters, leaves = sorted((edge - intercept) / slope for edge in (y.low, y.high))
        start, end = max(start, enters), min(end, leaves)
    return [(x(value), y(intercept + slope * value)) for value in (start, end)]


def _extent(cells: Iterable[object]) -> list[float]:
    parts = (vars(cell).values() if isinstance(cell, Interval) else [cell] for cell in cells)
    return [value for part in parts for value in part if isinstance(value, int | float)]


def _scale(axis: Axis, values: Sequence[float], start: float, end: float) -> Scale:
    if axis.names:
        return Scale(-0.5, len(axis.names) - 0.5, start, end, list(enumerate(axis.names)))
    if not axis.log:
        return _linear(values, axis.unit, start, end, MAX_TICKS)
    low, high = math.floor(math.log10(min(values))), math.floor(math.log10(max(values))) + 1
    powers = range(low, high + 1, math.ceil((high - low + 1) / MAX_BAR_TICKS))
    ticks = [(10.0**power, _tick(10.0**power, axis.unit)) for power in powers]
    return Scale(low, high, start, end, ticks, log=True)


def _linear(values: Sequence[float], unit: Unit, start: float, end: float, most: int) -> Scale:
    """From zero or below, on round steps."""
    low, high = min([0, *values]), max([0, *values])
    high += low == high
    power = 10.0 ** math.floor(math.log10((high - low) / most))
    power = max(power, 1) if unit in _WHOLE else power
    for factor in (1, 2, 5, 10, 20) if unit in _WHOLE else (1, 2, 2.5, 5, 10, 20):
        step = factor * power
        first, last = math.floor(round(low / step, 6)), math.ceil(round(high / step, 6))
        if last - first < most:
            break
    ticks = [(k * step, _tick(k * step, unit)) for k in range(first, last + 1)]
    return Scale(first * step, last * step, start, end, ticks)


def _tick(value: float, unit: Unit) -> str:
    if unit == "dollars":
        return f"${value:.{max(0, -round(math.log10(value)))}f}"
    if unit in ("share", "points"):
        value *= 100
    sign = "+" if unit == "points" and value > 0 else ""
    return f"{sign}{value:g}{'%' * (unit == 'share')}".replace("-", "−")

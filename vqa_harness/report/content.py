"""What a report says, before it is a page, a terminal's text or a file."""

from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any, Literal, Self

from vqa_harness.runs.summary_text import percent
from vqa_harness.stats.intervals import Estimate
from vqa_harness.system.console import dollars

# A `share` is a fraction, and `points` is the difference of two.
Unit = Literal["text", "count", "share", "points", "number", "level", "p", "dollars", "seconds"]

SMALLEST_P = 0.001
LONGEST_IN_SECONDS = 90
# Values this close differ only by the rounding of their arithmetic.
ROUNDING = 1e-9


@dataclass(frozen=True)
class Interval:
    """A value with its 95% interval, if it has one.

    A figure that is not `within` a given range is only known to be below or above that range.
    """

    value: float
    low: float | None = None
    high: float | None = None
    within: tuple[float, float] | None = None

    def known(self, figure: float | None) -> float | None:
        inside = figure is None or not self.within or self.within[0] <= figure <= self.within[1]
        return figure if inside else None

    def is_above(self, value: float) -> bool:
        return self.low is not None and self.low > value + ROUNDING

    def is_below(self, value: float) -> bool:
        return self.high is not None and self.high < value - ROUNDING

    @classmethod
    def of(cls, estimate: Estimate) -> Self | None:
        if estimate.score is None:
            return None
        return cls(estimate.score, estimate.ci_low, estimate.ci_high)

    @classmethod
    def of_score(cls, scored: Mapping[str, Any]) -> Self | None:
        """From a summary, or from one group of its breakdowns."""
        return cls.of(Estimate(scored["score"], scored["ci_low"], scored["ci_high"], scored["n"]))


Cell = str | int | float | Interval | None


@dataclass(frozen=True)
class Column:
    """`key` names it in files. The cells of a `ranged` column are intervals.

    One that is not `on_page` says in each row of a file what the page says in the table's title.
    """

    key: str
    title: str
    unit: Unit = "text"
    ranged: bool = False
    on_page: bool = True


RUN = Column("run", "Run")
ITEMS = Column("n", "Items", "count")
SCORE = Column("score", "Score", "share", ranged=True)
CHANCE = Column("chance", "Guessing", "share")
DIFFERENCE = Column("difference", "Difference, points", "points", ranged=True)
ADJUSTED_P = Column("p_adjusted", "p, corrected", "p")


@dataclass(frozen=True)
class Table:
    """`name` is unique in a report, and is the table's key in JSON and its CSV file's name.

    The page draws the intervals of the column `drawn`, each with a tick at `mark`: another
    column, or one value for all rows. A `folded` table opens on a click. In one that lists
    `strangers`, the rows of the report's own runs stand out. One that has `flagged`, even if empty,
    has a column for each run: it holds the cells to mark, by their row's name and column's title.
    """

    name: str
    title: str
    columns: Sequence[Column]
    rows: Sequence[Sequence[Cell]]
    note: str = ""
    drawn: Column | None = None
    mark: Column | float | None = None
    folded: bool = False
    strangers: bool = False
    flagged: Collection[tuple[str, str]] | None = None

    def cell(self, row: Sequence[Cell], column: Column) -> Cell:
        return row[self.columns.index(column)]

    def is_flagged(self, row: Sequence[Cell], column: Column) -> bool:
        return (row[0], column.title) in (self.flagged or ())


@dataclass(frozen=True)
class Axis:
    """With `names`, the values 0, 1, 2 and so on stand for them."""

    title: str
    unit: Unit
    log: bool = False
    names: Sequence[str] = ()


@dataclass(frozen=True)
class Series:
    """`run` is the label of the run whose colour it takes.

    `fit` is an intercept and a slope, and `names` are those of the points. Those whose x is
    in `hollow` are of an incomplete run.
    """

    label: str
    run: str
    points: Sequence[tuple[float, Interval]]
    joined: bool = True
    fit: tuple[float, float] | None = None
    names: Sequence[str] = ()
    hollow: Collection[float] = ()


@dataclass(frozen=True)
class Plot:
    """A `square` plot has one range on both axes, and a line where they are equal."""

    title: str
    x: Axis
    y: Axis
    series: Sequence[Series]
    square: bool = False


@dataclass(frozen=True)
class Section:
    """`findings` are what the figures show, in plain words. `about` is how to read them."""

    title: str
    about: str = ""
    findings: Sequence[str] = ()
    plots: Sequence[Plot] = ()
    tables: Sequence[Table] = ()


def tables_of(sections: Sequence[Section]) -> Iterator[Table]:
    return (table for section in sections for table in section.tables)


def written(cell: Cell, unit: Unit) -> str:
    """A cell as people read it, without its interval."""
    if isinstance(cell, Interval) and cell.within and cell.known(cell.value) is None:
        lowest, highest = cell.within
        return f"below {lowest:g}" if cell.value < lowest else f"above {highest:g}"
    value = cell.value if isinstance(cell, Interval) else cell
    if isinstance(value, str):
        return value
    if unit == "dollars":
        return f"${value:.2g}" if value and 0.0001 <= value < 0.01 else dollars(value)
    if value is None:
        return "" if unit == "text" else "–"
    if unit == "share":
        return percent(value)
    if unit == "count":
        return f"{value:,.0f}"
    if unit == "level":
        return f"{value:.1f}"
    if unit == "p":
        return f"< {SMALLEST_P}" if value < SMALLEST_P else f"{value:.3f}"
    if unit == "seconds":
        return f"{value / 60:.1f} min" if value > LONGEST_IN_SECONDS else f"{value:.1f} s"
    return (f"{100 * value:+z.1f}" if unit == "points" else f"{value:z.2f}").replace("-", "−")


def span(cell: Cell, unit: Unit) -> str:
    """A cell's interval as people read it, or nothing."""
    if not isinstance(cell, Interval) or cell.low is None or cell.high is None:
        return ""
    low, high = (written(replace(cell, value=end), unit) for end in (cell.low, cell.high))
    return (
        "" if cell.within and low == high and cell.known(cell.low) is None else f"{low} to {high}"
    )


def with_span(cell: Cell, unit: Unit) -> str:
    return written(cell, unit) + (f" ({text})" if (text := span(cell, unit)) else "")


def p_value(p: float) -> str:
    return f"p {'= ' * (p >= SMALLEST_P)}{written(p, 'p')}"


def counted(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"


def listed(names: Sequence[str]) -> str:
    return " and ".join(filter(None, [", ".join(names[:-1]), *names[-1:]]))

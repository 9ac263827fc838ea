"""A `datasets` builder over a benchmark's items.

For streaming, `datasets` swaps `Path` and `open` in this module for its own, so it uses neither.
"""

import inspect
import logging
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, fields
from functools import partial
from typing import Any, ClassVar

import datasets
from datasets.exceptions import DatasetGenerationError

from vqa_harness.core.benchmark import Benchmark
from vqa_harness.core.errors import InputError, UnreachableError, unknown_name
from vqa_harness.core.itemset import configs_of, loaders
from vqa_harness.hf.cache import SkippedRows, cache_key
from vqa_harness.system.prefetch import prefetch

logger = logging.getLogger(__name__)


@dataclass
class Config(datasets.BuilderConfig):  # type: ignore[misc]
    name: str = "all"
    repo: str | None = None
    revision: str | None = None
    skip_invalid: bool = False


class Builder(datasets.GeneratorBasedBuilder):  # type: ignore[misc]
    BENCHMARK: ClassVar[Benchmark[Any]]
    DEFAULT_CONFIG_NAME = "all"
    # Rows hold pictures of several megabytes.
    DEFAULT_WRITER_BATCH_SIZE = 16

    def __init__(self, config_name: str | None = None, **arguments: Any) -> None:
        # `datasets` sets a config's fields without checking them, so they are checked here.
        theirs = set(inspect.signature(datasets.DatasetBuilder.__init__).parameters)
        ours = {field.name for field in fields(self.BUILDER_CONFIG_CLASS)} - {
            field.name for field in fields(datasets.BuilderConfig)
        }
        if arguments.get("data_files") is not None:
            raise InputError("data_files does not apply here. Give the folder as data_dir.")
        arguments.pop("trust_remote_code", None)
        for key in arguments.keys() - theirs - ours:
            raise unknown_name("argument", key, sorted({*ours, "data_dir"}))
        options = {key: arguments.pop(key) for key in ours & arguments.keys()}
        options["data_dir"] = arguments.pop("data_dir", None)
        self._options = {key: value for key, value in options.items() if value is not None}
        if not isinstance(self._options.get("skip_invalid", False), bool):
            raise InputError("skip_invalid must be True or False.")

        selection = {
            k: v for k, v in self._options.items() if k not in ("coordinates", "skip_invalid")
        }
        config = "all" if config_name is None else config_name
        self._items = self.BENCHMARK.dataset.open(config, token=arguments.get("token"), **selection)
        self._bad_rows = self._items.bad_rows(self._options.get("skip_invalid", False))
        for item_id, fault in self._items.skipped.items():
            logger.warning("Skipped %s: %s", item_id, fault)
        self._view = self.BENCHMARK.dataset.view(self._items, self._options.get("coordinates"))
        if self._view:
            self._options["coordinates"] = self._view
        arguments["hash"] = cache_key(
            self.BENCHMARK.name,
            self._items,
            [self._view, self._options.get("skip_invalid", False), repr(arguments.get("features"))],
        )
        self._skipped = SkippedRows(arguments["hash"])
        super().__init__(config_name=self._items.config, **arguments)

    @classmethod
    def configs_in(cls, **selection: Any) -> list[Config]:
        """The configs of a release or a copy."""
        groups = {
            name: group for name, (group, _) in cls.BENCHMARK.dataset.parts(**selection).items()
        }
        return [cls.BUILDER_CONFIG_CLASS(name=name) for name in configs_of(groups)]

    def _create_builder_config(self, config_name: str, **_: Any) -> tuple[Config, str]:
        """A release brings its own configs, which no list of the class could hold."""
        name = config_name if len(config_name) < 60 else "several"
        return self.BUILDER_CONFIG_CLASS(name=name, **self._options), name

    def _info(self) -> Any:
        return datasets.DatasetInfo(
            description=f"{self.BENCHMARK.title}, {self._items.origin} items",
            features=self.BENCHMARK.dataset.features(self._items),
        )

    def _split_generators(self, dl_manager: Any) -> list[Any]:
        streaming = bool(getattr(dl_manager, "is_streaming", False))
        arguments = {"names": list(self._items.groups), "streaming": streaming}
        return [datasets.SplitGenerator(name=datasets.Split.TEST, gen_kwargs=arguments)]

    def _generate_examples(
        self, names: Sequence[str], streaming: bool
    ) -> Iterator[tuple[str, dict[str, Any]]]:
        # A stream of items from a seed may be cut anywhere, and is to be a fair sample there.
        loads_of = self._dealt if streaming and "seed" in self._items.identity else self._in_order
        for name in names:
            work = (
                partial(self._row, item_id, load, streaming) for item_id, load in loads_of(name)
            )
            # A stream must not fetch or paint what its reader may never reach.
            for index, row in enumerate((call() for call in work) if streaming else prefetch(work)):
                if row:
                    yield f"{name}/{index}", row

    def _in_order(self, name: str) -> Iterator[tuple[str, Callable[[], Any]]]:
        return loaders(self._items.part(name))

    def _dealt(self, name: str) -> Iterator[tuple[str, Callable[[], Any]]]:
        """Parts of one size take turns, and each names an equal stretch of that sequence."""
        parts = [self._items.part(each) for each in self._items.groups]
        size, number = self._items.sizes[name], list(self._items.groups).index(name)
        for position in range(number * size, (number + 1) * size):
            index, turn = divmod(position, len(parts))
            yield parts[turn].ids[index], next(parts[turn].read([index]))

    def _row(self, item_id: str, load: Callable[[], Any], streaming: bool) -> dict[str, Any] | None:
        row = self._bad_rows.read(item_id, lambda: self.BENCHMARK.dataset.row(load(), self._view))
        if row is None and not streaming:
            self._skipped.add(item_id, self._bad_rows.skipped[item_id])
        return row

    def _download_and_prepare(self, *args: Any, **kwargs: Any) -> None:
        self._skipped.clear()
        try:
            super()._download_and_prepare(*args, **kwargs)
        except OSError as error:
            # `datasets` takes every OSError for a missing file.
            if isinstance(error.__context__, UnreachableError):
                raise error.__context__ from None
            raise

    def _prepare_split_single(self, *args: Any, **kwargs: Any) -> Iterator[Any]:
        try:
            yield from super()._prepare_split_single(*args, **kwargs)
        except DatasetGenerationError as error:
            # Its own message says only that an error occurred.
            if isinstance(error.__cause__, InputError):
                raise error.__cause__ from None
            raise

    def as_dataset(self, *args: Any, **kwargs: Any) -> Any:
        for item_id, fault in self._skipped.read().items():
            if item_id not in self._bad_rows.skipped:
                self._bad_rows.add(item_id, fault)
        return super().as_dataset(*args, **kwargs)

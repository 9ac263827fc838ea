"""Writing a release: shards in any order and process, then one seal."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from itertools import islice
from pathlib import Path
from typing import Any, BinaryIO

import pyarrow as pa
import pyarrow.parquet as pq
from huggingface_hub import DatasetCard, DatasetCardData

from vqa_harness.core.benchmark import Benchmark
from vqa_harness.core.errors import InputError, some
from vqa_harness.core.itemset import configs_of, snake_case
from vqa_harness.data.cards import CARD
from vqa_harness.data.parquet import count_rows
from vqa_harness.data.releases.manifest import MANIFEST, Listed, Manifest, split_of
from vqa_harness.data.releases.validation import release_faults
from vqa_harness.data.repos import checksum
from vqa_harness.system.files import replacing, write_json, write_text
from vqa_harness.system.package_data import data_folder
from vqa_harness.version import VERSION

# Small groups let a reader fetch a few rows without the pictures of many others.
ROWS_PER_GROUP = 4


@dataclass(frozen=True)
class Shard:
    """A Parquet file of one source or task, which belongs to the domain or family `group`."""

    part: str
    group: str
    number: int = 0
    split: str = "test"

    def __post_init__(self) -> None:
        if self.part != snake_case(self.part) or self.part in ("", "all"):
            raise InputError(f"{self.part!r} cannot name a source. Use snake case, and not 'all'.")

    @property
    def path(self) -> str:
        return f"data/{self.part}/{self.split}-{self.number:05d}.parquet"


def write_shard(path: Path, rows: Iterable[Mapping[str, Any]], schema: pa.Schema) -> None:
    """Write rows in constant memory. The file appears whole or not at all."""
    with replacing(path) as temporary:
        write_rows(temporary, rows, schema)


def write_rows(sink: Path | BinaryIO, rows: Iterable[Mapping[str, Any]], schema: pa.Schema) -> None:
    pending = iter(rows)
    with pq.ParquetWriter(sink, schema, use_dictionary=False, write_statistics=False) as writer:
        while group := list(islice(pending, ROWS_PER_GROUP)):
            writer.write_table(pa.Table.from_pylist(group, schema))


def seal(
    benchmark: Benchmark[Any],
    out: Path,
    shards: Sequence[Shard],
    *,
    origin: str,
    made_by: Mapping[str, Any],
    about: str,
    other_files: Iterable[str] = (),
    coordinates: str | None = None,
    skipped: Mapping[str, Mapping[str, str]] = {},
) -> Manifest:
    """Write the card and the manifest, and validate the release.

    `about` is Markdown that says what the items are. `other_files` are paths in `out`, such as
    videos, that belong to the release.
    """
    parts: dict[str, Listed] = {}
    for shard in shards:
        if rows := count_rows(out / shard.path):
            so_far = parts.get(shard.part, Listed(shard.group, 0, ()))
            parts[shard.part] = Listed(
                shard.group, so_far.rows + rows, (*so_far.shards, shard.path)
            )
        else:
            (out / shard.path).unlink()
    if not parts:
        raise InputError("There are no items to release.")
    for name, part in parts.items():
        if part.group in parts and part.group != name:
            raise InputError(f"{part.group} names both a source and a domain. Rename the source.")

    write_text(out / CARD, _card(benchmark, parts, origin, about, split_of(made_by)))
    paths = {CARD, *other_files, *(shard for part in parts.values() for shard in part.shards)}
    files = {path: checksum(out / path) for path in sorted(paths)}
    columns = pq.read_schema(out / next(iter(parts.values())).shards[0]).names
    manifest = Manifest(
        benchmark.name, origin, VERSION, dict(made_by), coordinates, columns, parts, files, skipped
    )
    write_json(out / MANIFEST, manifest.to_json())
    if faults := list(release_faults(benchmark, out)):
        (out / MANIFEST).unlink()
        raise InputError(f"The release is not valid, and was not sealed: {some(faults, 5)}")
    return manifest


def _card(
    benchmark: Benchmark[Any], parts: Mapping[str, Listed], origin: str, about: str, split: str
) -> str:
    template = DatasetCard.load(data_folder("dataset_cards") / f"{benchmark.name}.md")
    # The authors' terms go with their items. Other items are their maker's to license.
    licensed = origin == "published"
    fields = ("language", "task_categories", "tags", *(["license"] if licensed else []))
    titles = [
        *(["Columns"] if split == "test" else []),
        *(["Licences"] if licensed else []),
        "Credit",
    ]
    sections = {text.partition("\n")[0]: f"## {text}" for text in template.text.split("\n## ")}
    configs, sizes = [], ""
    for name, members in configs_of({name: part.group for name, part in parts.items()}).items():
        files = [{"split": split, "path": [s for part in members for s in parts[part].shards]}]
        default = {"default": True} if name == "all" else {}
        configs.append({"config_name": name, **default, "data_files": files})
        sizes += f"| `{name}` | {sum(parts[part].rows for part in members)} |\n"
    title = f"{benchmark.title} ({origin} {'items' if split == 'test' else 'training data'})"
    kept = {key: value for key, value in template.data.to_dict().items() if key.startswith(fields)}
    return (
        f"---\n{DatasetCardData(**kept, pretty_name=title, configs=configs)}\n---\n\n"
        f"# {title}\n\n{about.strip()}\n\n"
        f"Written by agentvqa {VERSION}. `{MANIFEST}` holds the settings and the checksums.\n\n"
        f"## Configs\n\n| config | items |\n|---|---|\n{sizes}\n"
    ) + "\n".join(sections[title] for title in titles)

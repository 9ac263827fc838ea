import sys

from activevision.benchmark import ACTIVEVISION
from agentvqa.benchmark import AGENTVQA
from vqa_harness.hf import cache


def test_only_an_edit_of_code_that_makes_rows_misses_the_cache(tmp_path, monkeypatch):
    monkeypatch.syspath_prepend(tmp_path)

    def key_after_writing(name):
        (path := tmp_path / "edited" / name).parent.mkdir(parents=True, exist_ok=True)
        path.write_text(f"NAME = {name!r}")
        return cache._code.__wrapped__("edited")

    first = key_after_writing("__init__.py")
    assert key_after_writing("report/page.py") == first != key_after_writing("data/rows.py")


def test_no_row_is_made_by_the_code_that_the_key_leaves_out():
    def rows():
        for benchmark, items in (
            (AGENTVQA, AGENTVQA.dataset.open("all", demo=True)),
            (ACTIVEVISION, ACTIVEVISION.dataset.open("region_counting", seed=0, style="scaffold")),
        ):
            view = benchmark.dataset.view(items, None)
            for name in {group: name for name, group in items.groups.items()}.values():
                yield benchmark.dataset.row(next(items.part(name).read([0]))(), view)

    list(rows())  # importing runs more than making a row does
    modules = set()
    sys.setprofile(lambda frame, *_: modules.add(frame.f_globals.get("__name__", "")))
    try:
        list(rows())
    finally:
        sys.setprofile(None)
    ours = ("agentvqa.", "activevision.", "vqa_harness.")
    folders = {module.split(".")[1] for module in modules if module.startswith(ours)}
    assert {"data", "tasks", "prompting"} <= folders
    assert not folders & cache.NOT_FOR_ROWS

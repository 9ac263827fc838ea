import ast
import os
from pathlib import Path

import pytest

from tests.support.commands import invoke, python

ROOT = Path(__file__).parent.parent


def imports_of(package):
    for path in (ROOT / package).rglob("*.py"):
        if "integrations" not in path.parts:
            for node in ast.walk(ast.parse(path.read_bytes())):
                if isinstance(node, ast.Import):
                    yield from (alias.name for alias in node.names)
                elif isinstance(node, ast.ImportFrom):
                    yield from (f"{node.module}.{alias.name}" for alias in node.names)


@pytest.mark.parametrize(
    ("package", "barred"),
    [
        ("vqa_harness", ("agentvqa", "activevision")),
        ("agentvqa", ("activevision", "agentvqa.integrations")),
        ("activevision", ("agentvqa",)),
    ],
)
def test_imports_run_one_way(package, barred):
    found = set(imports_of(package))
    assert "dataclasses.dataclass" in found
    assert [name for name in found if name.startswith(barred)] == []


def test_help_and_list_import_nothing_heavy(tmp_path):
    program = """
import sys, agentvqa.cli, activevision.cli
for main in (agentvqa.cli.main, activevision.cli.main):
    for arguments in (["--help"], ["run", "--help"], ["list"]):
        main(arguments, standalone_mode=False)
print({"datasets", "torch", "evaluate", "openai", "scipy"} & sys.modules.keys())
"""
    assert python(program, tmp_path).endswith("set()")


def test_starting_python_imports_only_the_watcher(tmp_path):
    program = (
        "import sys; print(sorted(m for m in sys.modules if m.startswith(('vqa', 'agentvqa.'))))"
    )
    assert python(program, tmp_path) == "['vqa_harness', 'vqa_harness.autoload']"


def test_the_opt_out_leaves_the_libraries_alone(tmp_path):
    program = "import sys, agentvqa; print([f for f in sys.meta_path if 'Watcher' in repr(f)])"
    assert python(program, tmp_path, env=os.environ | {"AGENTVQA_NO_AUTOLOAD": "1"}) == "[]"


def test_another_package_called_datasets_is_not_disturbed(tmp_path):
    (tmp_path / "datasets").mkdir()
    (tmp_path / "datasets" / "__init__.py").touch()
    (tmp_path / "datasets" / "load.py").write_text("VALUE = 7\n")
    program = "from datasets import load; print(load.VALUE, type(load.__loader__).__name__)"
    assert python(program, tmp_path) == "7 SourceFileLoader"


def test_the_metrics_load_by_name_at_the_checkouts_root_without_an_import():
    program = (
        "import evaluate\n"
        "exact, letter = map(evaluate.load, ['activevision_exact', 'agentvqa_letter'])\n"
        "print(exact.compute(predictions=['7'], references=['7'])['n'],"
        " letter.compute(predictions=['B'], references=['B'])['accuracy'])"
    )
    assert python(program, ROOT, env=os.environ | {"HF_HUB_OFFLINE": "1"}) == "1 1.0"


@pytest.mark.parametrize(
    ("command", "total", "lines"), [("agentvqa", 1000, 29), ("activevision", 85, 21)]
)
def test_list_gives_every_config_with_its_size(command, total, lines):
    _, everything, *others = invoke(command, "list").stdout.splitlines()
    assert (everything.split(), len(others) + 1) == (["all", str(total)], lines)

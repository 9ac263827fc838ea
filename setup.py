"""Adds what setup.cfg cannot declare: the `.pth` file, and the data folders of the root."""

import shutil
from pathlib import Path

from setuptools import setup
from setuptools.command.build_py import build_py

# It lets `datasets` and `evaluate` find our names without an import. Python reads such files in
# the order of their names, and this one sorts after an editable install's own.
PTH = "agentvqa-autoload.pth"
DATA_FOLDERS = ("schemas", "metrics", "dataset_cards")


class Build(build_py):
    def run(self) -> None:
        super().run()
        install = self.get_finalized_command("install")
        top = Path(install.install_lib if self.editable_mode else self.build_lib)
        top.mkdir(parents=True, exist_ok=True)
        shutil.copyfile(PTH, top / PTH)
        for name in () if self.editable_mode else DATA_FOLDERS:
            target = top / "vqa_harness" / "bundled" / name
            shutil.rmtree(target, ignore_errors=True)
            shutil.copytree(name, target, ignore=shutil.ignore_patterns("__pycache__"))


setup(cmdclass={"build_py": Build})

"""Where items come from, and whether they are the published ones."""

import os
from collections.abc import Sequence
from dataclasses import dataclass

from vqa_harness.core.errors import InputError
from vqa_harness.data.hub import HubRepo
from vqa_harness.data.repos import LocalRepo


@dataclass(frozen=True)
class Published:
    """The authors' release. `names` are all that its repo goes by, in lower case."""

    repo: str
    revision: str
    names: tuple[str, ...]
    offline_advice: str

    def identify(
        self, store: LocalRepo | HubRepo, paths: Sequence[str]
    ) -> tuple[str, dict[str, str]]:
        """The origin of the items in these files, and what fixes their content."""
        if isinstance(store, HubRepo):
            pinned = store.revision == self.revision or store.commit.startswith(self.revision)
            official = pinned and store.name.lower() in self.names
            identity = {"repo": store.name, "revision": store.commit}
            return "published" if official else "custom", identity
        identity = {"checksum": store.checksum_of(paths)}
        if store.is_download_of(self.revision, paths):
            return "published", {"revision": self.revision, **identity}
        return "custom", identity


def choose_repo(
    published: Published,
    data_dir: str | os.PathLike[str] | None,
    repo: str | None,
    revision: str | None,
    token: str | bool | None = None,
) -> LocalRepo | HubRepo:
    if data_dir is not None:
        if repo or revision:
            raise InputError("data_dir is a folder, so repo and revision do not apply to it.")
        return LocalRepo.at(data_dir)
    name = repo or published.repo
    usual = published.revision if name.lower() in published.names else "main"
    return HubRepo(name, revision or usual, published.offline_advice, token)

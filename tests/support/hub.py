"""A stand-in for the Hugging Face Hub's dataset repos: listing, downloading and uploading."""

import base64
import hashlib
import json
import re
from contextlib import contextmanager
from dataclasses import dataclass, field
from urllib.parse import parse_qs, unquote, urlsplit

from tests.support.loopback import Handler, serving

_API = re.compile(r"/api/datasets/([^/]+/[^/]+)(?:/([\w-]+)/([^/]+)/?(.*))?")
_FILE = re.compile(r"/datasets/([^/]+/[^/]+)/resolve/([^/]+)/(.+)")


@dataclass
class Hub:
    """`repos` maps each name to its commits, the newest last, and those to their files."""

    url: str = ""
    repos: dict = field(default_factory=dict)
    private: dict = field(default_factory=dict)
    downloads: list = field(default_factory=list)
    is_down: bool = False

    def add(self, repo, commit, folder):
        files = {p.relative_to(folder).as_posix(): p for p in folder.rglob("*") if p.is_file()}
        self.repos.setdefault(repo, {})[commit] = {n: p.read_bytes() for n, p in files.items()}

    def commit_of(self, repo, revision):
        commits = list(self.repos.get(repo, ()))
        found = (
            commits[-1:] if revision == "main" else [c for c in commits if c.startswith(revision)]
        )
        return found[0] if found else None


@contextmanager
def stand_in_hub(home, monkeypatch):
    import datasets
    from huggingface_hub import constants

    hub = Hub()
    with serving(type("HubHandler", (_HubHandler,), {"hub": hub})) as hub.url:
        folders = {"HF_HUB_CACHE": home / "hub", "HF_ASSETS_CACHE": home / "assets"}
        for name, value in {
            "HF_ENDPOINT": hub.url,
            "HF_HOME": home,
            "HF_DATASETS_CACHE": home / "datasets",
            "HF_HUB_DISABLE_XET": 1,
            "HF_TOKEN": "hf_stand_in",
            **folders,
        }.items():
            monkeypatch.setenv(name, str(value))
        template = hub.url + "/{repo_id}/resolve/{revision}/{filename}"
        for name, value in {
            "ENDPOINT": hub.url,
            "HUGGINGFACE_CO_URL_TEMPLATE": template,
            **folders,
        }.items():
            monkeypatch.setattr(constants, name, str(value))
        monkeypatch.setattr(constants, "HF_HUB_DISABLE_XET", True, raising=False)
        monkeypatch.setattr("huggingface_hub.utils._cache_assets.HF_ASSETS_CACHE", home / "assets")
        monkeypatch.setattr(datasets.config, "HF_DATASETS_CACHE", home / "datasets")
        yield hub


class _HubHandler(Handler):
    def do_GET(self):
        address, body = urlsplit(self.path), self.body()
        if self.hub.is_down:
            self.close_connection = True
        elif address.path == "/api/repos/create":
            self._create(json.loads(body))
        elif address.path == "/api/validate-yaml":
            self.send(200, {"errors": [], "warnings": []})
        elif match := _FILE.fullmatch(address.path):
            self._in_repo(self._download, *map(unquote, match.groups()))
        elif match := _API.fullmatch(address.path):
            repo, verb, revision, path = match.groups()
            recursive = parse_qs(address.query).get("recursive", [""])[0].lower() == "true"
            action = getattr(self, f"_{verb or 'revision'}", None)
            self._in_repo(
                action, repo, unquote(revision or "main"), unquote(path or ""), body, recursive
            )
        else:
            self.send(404, {"error": "Not found"})

    do_HEAD = do_POST = do_GET

    def _in_repo(self, action, repo, revision, *details):
        commit = self.hub.commit_of(repo, revision)
        if commit is None or action is None:
            code = "RevisionNotFound" if repo in self.hub.repos else "RepoNotFound"
            self.send(404, {"error": code}, {"X-Error-Code": code})
        else:
            action(repo, commit, self.hub.repos[repo][commit], *details)

    def _download(self, repo, commit, files, path):
        if path not in files:
            self.send(404, b"", {"X-Error-Code": "EntryNotFound", "X-Repo-Commit": commit})
            return
        if self.command == "GET":
            self.hub.downloads.append(path)
        tag = hashlib.sha256(files[path]).hexdigest()
        self.send(200, files[path], {"ETag": f'"{tag}"', "X-Repo-Commit": commit})

    def _revision(self, repo, commit, files, *_):
        siblings = [{"rfilename": path} for path in files]
        private = self.hub.private.get(repo, False)
        self.send(200, {"id": repo, "sha": commit, "private": private, "siblings": siblings})

    def _tree(self, repo, commit, files, folder, body, recursive):
        inside = [path for path in files if path.startswith(f"{folder}/".lstrip("/"))]
        entries = [
            {"type": "file", "path": path, "size": len(files[path]), "oid": "0" * 40}
            for path in inside
            if recursive or path.rpartition("/")[0] == folder
        ]
        self.send(200, entries)

    def _create(self, request):
        repo = f"{request['organization']}/{request['name']}"
        answer = {"url": f"{self.hub.url}/datasets/{repo}"}
        if repo in self.hub.repos:
            self.send(409, {"error": "You already created this dataset repo", **answer})
            return
        self.hub.repos[repo] = {"0" * 40: {}}
        self.hub.private[repo] = (
            bool(request.get("private")) or request.get("visibility") == "private"
        )
        self.send(200, answer)

    def _preupload(self, repo, commit, files, path, body, _):
        modes = [
            {"path": file["path"], "uploadMode": "regular", "shouldIgnore": False}
            for file in json.loads(body)["files"]
        ]
        self.send(200, {"files": modes})

    def _commit(self, repo, commit, files, path, body, _):
        lines = [json.loads(line) for line in body.splitlines()]
        added = [line["value"] for line in lines if line["key"] == "file"]
        name = hashlib.sha1(body).hexdigest()
        self.hub.repos[repo][name] = files | {
            f["path"]: base64.b64decode(f["content"]) for f in added
        }
        url = f"{self.hub.url}/datasets/{repo}/commit/{name}"
        self.send(200, {"commitUrl": url, "commitOid": name, "pullRequestUrl": None})

"""Uploading a release to the Hugging Face Hub."""

import glob
import logging
from pathlib import Path

from huggingface_hub import HfApi
from huggingface_hub.errors import HFValidationError

from vqa_harness.core.errors import InputError
from vqa_harness.data.releases.manifest import MANIFEST, Manifest
from vqa_harness.system.secrets import without_secrets

logger = logging.getLogger(__name__)


def push(manifest: Manifest, folder: Path, repo: str, public: bool) -> str:
    """Upload the files that the manifest lists, and nothing else. Returns the repo's address."""
    if manifest.origin == "published":
        logger.warning(
            "This release holds the authors' data, which keeps its own licences. "
            "Check that they let you share it."
        )
    elif manifest.origin == "custom" and manifest.made_by.get("command") == "export":
        logger.warning(
            "If these items come from a copy of the authors' data, its licences still apply."
        )
    api = HfApi()
    try:
        url = api.create_repo(repo, repo_type="dataset", private=not public, exist_ok=True)
        # An existing repo keeps its visibility, whatever was asked for.
        if not public and api.dataset_info(url.repo_id).private is False:
            raise InputError(f"{repo} exists and is public. Add --public, or name another repo.")
        api.upload_folder(
            repo_id=url.repo_id,
            repo_type="dataset",
            folder_path=folder,
            allow_patterns=[glob.escape(path) for path in (*manifest.files, MANIFEST)],
            commit_message=f"Add {manifest.rows} items",
        )
    except InputError:
        raise
    except HFValidationError as error:
        raise InputError(f"{repo!r} is not the name of a Hub repo: {error}") from None
    except Exception as error:
        status = getattr(getattr(error, "response", None), "status_code", None)
        cause = f"HTTP {status}" if status else without_secrets(" ".join(str(error).split())[:200])
        advice = (
            "Log in with a token that may write" if status in (401, 403) else "Check the network"
        )
        raise InputError(
            f"Cannot push to {repo} ({cause}). {advice}, and give the same command again."
        ) from None
    return str(url)

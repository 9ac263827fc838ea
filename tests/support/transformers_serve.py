"""A real OpenAI-compatible server: `transformers serve` with SmolVLM. For slow tests.

with smolvlm_server() as url:
    run(..., model=f"openai:{SMOLVLM}", base_url=url, max_tokens=8)
"""

import json
import socket
import subprocess
import sys
import tempfile
import time
import urllib.request
from contextlib import contextmanager
from pathlib import Path

SMOLVLM = "HuggingFaceTB/SmolVLM-256M-Instruct"
START_TIMEOUT_S = 600


@contextmanager
def smolvlm_server():
    """Yield the server's base URL. Its model takes each image as one tile, which is far faster."""
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch)
        _link_model(folder / SMOLVLM)
        with socket.create_server(("127.0.0.1", 0)) as free:
            port = free.getsockname()[1]
        command = [sys.executable, "-m", "transformers.cli.transformers", "serve", SMOLVLM]
        command += ["--host", "127.0.0.1", "--port", str(port), "--device", "cpu"]
        log = folder / "log.txt"
        with log.open("wb") as file:
            # From this folder, the model's name is the path of our copy.
            server = subprocess.Popen(
                [*command, "--dtype", "float32"], cwd=folder, stdout=file, stderr=file
            )
        try:
            _wait_for(server, f"http://127.0.0.1:{port}/health", log)
            yield f"http://127.0.0.1:{port}/v1"
        finally:
            server.kill()
            server.wait()


def smolvlm_files():
    from huggingface_hub import snapshot_download

    return Path(snapshot_download(SMOLVLM, ignore_patterns=["onnx/*"]))


def _link_model(folder):
    folder.mkdir(parents=True)
    for source in smolvlm_files().iterdir():
        if source.name == "preprocessor_config.json":
            config = {**json.loads(source.read_text()), "do_image_splitting": False}
            (folder / source.name).write_text(json.dumps(config))
        else:
            (folder / source.name).symlink_to(source)


def _wait_for(server, url, log):
    direct = urllib.request.build_opener(urllib.request.ProxyHandler({}))
    deadline = time.monotonic() + START_TIMEOUT_S
    while server.poll() is None and time.monotonic() < deadline:
        try:
            direct.open(url, timeout=5).close()
        except OSError:
            time.sleep(0.5)
        else:
            return
    raise RuntimeError(f"transformers serve did not start:\n{log.read_text()[-3000:]}")

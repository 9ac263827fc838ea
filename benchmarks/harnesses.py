"""Wall time and peak memory of our runner, lmms-eval and Inspect on the same items and server.

python benchmarks/harnesses.py --lmms-eval-python PATH
"""

import argparse
import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from runner import peak_megabytes, slow_server, write_items


def commands(folder: Path, url: str, concurrency: int, lmms_python: str) -> dict[str, list[str]]:
    items, tasks = f"{folder}/items", f"{folder}/tasks"
    write_tasks = ["-m", "agentvqa.integrations.lmms_tasks", "--data-dir", items, "--out", tasks]
    subprocess.run([lmms_python, *write_tasks], check=True, capture_output=True)
    model = f"model_version=m,base_url={url},api_key=none,timeout=600,num_concurrent={concurrency}"
    return {
        "agentvqa": [
            *(sys.executable, "-m", "agentvqa", "run", "screenspot", "--data-dir", items),
            *("--model", "openai:m", "--base-url", url, "--concurrency", str(concurrency)),
            *("--out", f"{folder}/run"),
        ],
        "lmms-eval": [
            *(
                lmms_python,
                "-m",
                "lmms_eval",
                "--include_path",
                tasks,
                "--tasks",
                "agentvqa_screenspot",
            ),
            *("--model", "openai", "--model_args", model, "--log_samples"),
            *("--output_path", f"{folder}/lmms", "--verbosity", "DEBUG"),
        ],
        "Inspect": [
            *(str(Path(sys.executable).with_name("inspect")), "eval", "agentvqa/agentvqa"),
            *(
                "-T",
                "config=screenspot",
                "-T",
                f"data_dir={items}",
                "--model",
                "openai-api/local/m",
            ),
            *("--max-connections", str(concurrency), "--log-dir", f"{folder}/inspect"),
            *("--display", "none"),
        ],
    }


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawTextHelpFormatter
    )
    parser.add_argument("--lmms-eval-python", default=sys.executable)
    parser.add_argument("--items", type=int, default=320)
    parser.add_argument("--latency", type=float, default=2.0)
    parser.add_argument("--concurrency", type=int, default=32)
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder, slow_server(options.latency) as (url, arrivals):
        write_items(Path(folder) / "items", options.items)
        os.environ.update(LOCAL_BASE_URL=url, LOCAL_API_KEY="none", HF_HOME=f"{folder}/cache")
        # lmms-eval would send PNG, which costs it more time than the others' JPEG.
        os.environ.update(LMMS_IMAGE_ENCODE_FORMAT="JPEG", LMMS_IMAGE_JPEG_QUALITY="80")
        ours = None
        for name, command in commands(
            Path(folder), url, options.concurrency, options.lmms_eval_python
        ).items():
            arrivals.clear()
            started = time.monotonic()
            peak = peak_megabytes(command)
            seconds = time.monotonic() - started
            if len(arrivals) != options.items:
                sys.exit(f"{name} made {len(arrivals)} requests for {options.items} items")
            ours = ours or (seconds, peak)
            print(
                f"{name:<10} {seconds:6.1f} s ({seconds / ours[0]:.2f}×), of which "
                f"{arrivals[0] - started:.1f} s before the first request; "
                f"{peak:5.0f} MB ({peak / ours[1]:.2f}×)"
            )


if __name__ == "__main__":
    main()

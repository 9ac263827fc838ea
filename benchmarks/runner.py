"""The runner's wall time beside the ideal, and its peak memory at two sizes.

python benchmarks/runner.py speed     # 1,000 screenshots, 2 s latency, concurrency 32
python benchmarks/runner.py memory    # 10,000 items beside 1,000
python benchmarks/runner.py cpu       # CPU time an item, beside decoding and encoding its PNG
"""

import argparse
import io
import json
import os
import resource
import subprocess
import sys
import tempfile
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
from PIL import Image, ImageDraw

SCREEN_PX = (1080, 2400)
DISTINCT_SCREENS = 50


def completion(reply: str) -> bytes:
    choice = {
        "index": 0,
        "message": {"role": "assistant", "content": reply},
        "finish_reason": "stop",
    }
    usage = {"prompt_tokens": 1000, "completion_tokens": 1, "total_tokens": 1001}
    about = {"id": "1", "object": "chat.completion", "created": 1, "model": "m"}
    return json.dumps(about | {"choices": [choice], "usage": usage}).encode()


def screenshot(seed: int, reduction: int) -> bytes:
    """A list of cards, each with a photo-like thumbnail and lines of text."""
    rng = np.random.default_rng(seed)
    image = Image.new("RGB", SCREEN_PX, (245, 246, 250))
    pen = ImageDraw.Draw(image)
    for top in range(60, SCREEN_PX[1] - 250, 260):
        pen.rounded_rectangle((30, top, 1050, top + 235), 24, "white", (220, 220, 228), 2)
        photo = Image.fromarray(rng.integers(0, 255, (25, 25, 3), dtype=np.uint8))
        image.paste(photo.resize((200, 200), Image.Resampling.BICUBIC), (50, top + 18))
        for line in range(4):
            text = "".join(rng.choice(list("etaoin shrdlu cm"), 42))
            pen.text((280, top + 20 + 50 * line), text, (40, 40, 50), font_size=36)
    buffer = io.BytesIO()
    image.reduce(reduction).save(buffer, "PNG")
    return buffer.getvalue()


def write_items(folder: Path, count: int, reduction: int = 1) -> Path:
    """A copy of the AgentVQA repo whose one source, Screenspot, has `count` rows."""
    screens = [screenshot(seed, reduction) for seed in range(DISTINCT_SCREENS)]
    (folder / "Screenspot").mkdir(parents=True)
    options = ["Tap: [150, 180]", "Tap: [600, 420]", "Tap: [900, 1300]", "Tap: [540, 2270]"]
    for start in range(0, count, 500):
        rows = [
            {
                "Question": f"Where is entry {number}?",
                "Options": options,
                "Answer": number % 4,
                "Image": {"bytes": screens[number % DISTINCT_SCREENS], "path": None},
            }
            for number in range(start, min(start + 500, count))
        ]
        path = folder / "Screenspot" / f"train-{start:06d}.parquet"
        pq.write_table(
            pa.Table.from_pylist(rows),
            path,
            row_group_size=50,
            use_dictionary=False,
            write_batch_size=1,
        )
    return folder


@contextmanager
def slow_server(latency_s: float, reply: str = "A") -> Iterator[tuple[str, list[float]]]:
    """An OpenAI-compatible server's address, and the time at which each request arrived."""
    arrivals: list[float] = []
    answer = completion(reply)

    class Handler(BaseHTTPRequestHandler):
        protocol_version = "HTTP/1.1"
        disable_nagle_algorithm = True

        def do_POST(self) -> None:
            self.rfile.read(int(self.headers["Content-Length"]))
            arrivals.append(time.monotonic())
            time.sleep(latency_s)
            self.send_response(200)
            self.send_header("Content-Type", "application/json")
            self.send_header("Content-Length", str(len(answer)))
            self.end_headers()
            self.wfile.write(answer)

        def log_message(self, *_: object) -> None:
            pass

    ThreadingHTTPServer.request_queue_size = 256
    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        yield f"http://127.0.0.1:{server.server_port}/v1", arrivals
        server.shutdown()


def peak_megabytes(command: list[str]) -> float:
    """Run a command, which must succeed. A small parent keeps our own memory out of it."""
    parent = (
        "import resource, subprocess, sys\n"
        "subprocess.run(sys.argv[1:], check=True, stdout=sys.stderr)\n"
        "print(resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss)"
    )
    done = subprocess.run(
        [sys.executable, "-S", "-c", parent, *command], capture_output=True, text=True
    )
    if done.returncode:
        sys.exit(done.stderr[-2000:])
    return int(done.stdout) / (2**20 if sys.platform == "darwin" else 2**10)


def measure(
    count: int, latency_s: float, concurrency: int, reduction: int = 1
) -> tuple[float, float, float]:
    """Seconds from the first request to the last reply and to the exit, and the peak megabytes."""
    with tempfile.TemporaryDirectory() as folder, slow_server(latency_s) as (url, arrivals):
        items = write_items(Path(folder) / "items", count, reduction)
        command = [sys.executable, "-m", "agentvqa", "run", "screenspot", "--data-dir", str(items)]
        command += ["--model", "openai:m", "--base-url", url, "--out", f"{folder}/run"]
        peak = peak_megabytes([*command, "--concurrency", str(concurrency)])
        ended = time.monotonic()
    if len(arrivals) != count:
        sys.exit(f"{len(arrivals)} requests for {count} items")
    return arrivals[-1] + latency_s - arrivals[0], ended - arrivals[0], peak


def cpu_seconds(count: int, concurrency: int) -> float:
    before = sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2])
    measure(count, 0.0, concurrency)
    return sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2]) - before


def recoding_seconds() -> float:
    screens = [screenshot(seed, 1) for seed in range(DISTINCT_SCREENS)]
    start = time.process_time()
    for screen in screens:
        Image.open(io.BytesIO(screen)).save(io.BytesIO(), "PNG")
    return (time.process_time() - start) / len(screens)


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawTextHelpFormatter
    )
    parser.add_argument("what", choices=["speed", "memory", "cpu"])
    parser.add_argument("--items", type=int, default=1000)
    parser.add_argument("--latency", type=float, default=2.0)
    parser.add_argument("--concurrency", type=int, default=32)
    options = parser.parse_args()
    print(f"{os.cpu_count()} cores, concurrency {options.concurrency}")
    if options.what == "speed":
        ideal = options.items * options.latency / options.concurrency
        replied, ended, _ = measure(options.items, options.latency, options.concurrency)
        print(f"ideal: {ideal:.1f} s")
        print(f"to the last reply: {replied:.1f} s, {replied / ideal:.3f} times the ideal")
        print(f"to the exit, with the report: {ended:.1f} s, {ended / ideal:.3f} times the ideal")
    elif options.what == "cpu":
        # The difference between two sizes leaves out the start-up.
        few, many = (cpu_seconds(n, options.concurrency) for n in (50, 50 + options.items))
        each, peer = (many - few) / options.items, recoding_seconds()
        print(
            f"{1000 * each:.0f} ms an item, {each / peer:.2f} times Pillow's {1000 * peer:.0f} ms"
        )
    else:
        # Small pictures keep the fixed memory low, so that any growth shows.
        few, many = (measure(n * options.items, 0.0, options.concurrency, 4)[2] for n in (1, 10))
        print(f"{options.items} items: {few:.0f} MB")
        print(f"{10 * options.items} items: {many:.0f} MB, {many / few:.2f} times as much")


if __name__ == "__main__":
    main()

"""Time `sample_frames` beside decord, on 32 frames of a long and of a short 720p video.

    pip install decord
    python benchmarks/frames.py --videos FOLDER

The videos are made on the first run, which takes a few minutes, and are kept in the folder.
"""

import argparse
import statistics
import sys
import time
from collections.abc import Callable, Sequence
from pathlib import Path

import av
import decord
import numpy as np
from numpy.typing import NDArray
from PIL import Image

from vqa_harness.media.frames import sample_frames
from vqa_harness.system.files import replacing

WIDTH, HEIGHT, FPS = 1280, 720, 30
COUNT = 32
VIDEOS = {"long": (300, 2.5), "short": (10, 1.0)}  # seconds, and the speed-up to reach
# The two libraries' FFmpeg builds may round colours differently. Neighbouring frames differ by
# about ten times this much.
MAX_MEAN_DIFFERENCE = 1.0


def make_video(path: Path, seconds: int) -> None:
    """A camera that pans over a texture, in H.264 with x264's usual keyframes and B-frames."""
    noise = np.random.default_rng(0).integers(0, 256, (HEIGHT // 6, WIDTH // 6, 3), np.uint8)
    world = np.asarray(Image.fromarray(noise).resize((2 * WIDTH, 2 * HEIGHT)))
    with replacing(path) as temporary, av.open(str(temporary), "w", format="mp4") as container:
        stream = container.add_stream("libx264", FPS, options={"preset": "veryfast"})
        stream.width, stream.height, stream.pix_fmt = WIDTH, HEIGHT, "yuv420p"
        stream.codec_context.thread_type = "FRAME"  # one slice a frame, as the ffmpeg command has
        for number in range(seconds * FPS):
            left, top = abs(3 * number % (2 * WIDTH) - WIDTH), abs(number % (2 * HEIGHT) - HEIGHT)
            view = np.ascontiguousarray(world[top : top + HEIGHT, left : left + WIDTH])
            container.mux(stream.encode(av.VideoFrame.from_ndarray(view, format="rgb24")))
        container.mux(stream.encode(None))


def with_decord(path: Path) -> NDArray[np.uint8]:
    reader = decord.VideoReader(str(path))
    positions = np.linspace(0, len(reader) - 1, COUNT).astype(int)
    return np.asarray(reader.get_batch(positions).asnumpy())


def largest_difference(path: Path) -> float:
    pairs = zip(sample_frames(path, COUNT), with_decord(path), strict=True)
    return max(float(np.abs(np.asarray(a.image, np.int16) - b).mean()) for a, b in pairs)


def median_seconds(
    samplers: Sequence[Callable[[Path], object]], path: Path, repeats: int
) -> list[tuple[float, float]]:
    """Wall and CPU time of each sampler. They take turns, so that both meet the same noise."""
    runs: list[list[tuple[float, float]]] = [[] for _ in samplers]
    for _ in range(repeats):
        for sampler, times in zip(samplers, runs, strict=True):
            wall, cpu = time.perf_counter(), time.process_time()
            sampler(path)
            times.append((time.perf_counter() - wall, time.process_time() - cpu))
    return [
        (statistics.median(wall for wall, _ in times), statistics.median(cpu for _, cpu in times))
        for times in runs
    ]


def main() -> int:
    parser = argparse.ArgumentParser(description="Time sample_frames beside decord.")
    parser.add_argument("--videos", type=Path, required=True, help="folder that keeps the videos")
    parser.add_argument("--repeats", type=int, default=5)
    arguments = parser.parse_args()
    print(f"{COUNT} frames of {HEIGHT}p, av {av.__version__}, decord {decord.__version__}")
    for name, (seconds, target) in VIDEOS.items():
        path = arguments.videos / f"{name}.mp4"
        if not path.exists():
            print(f"Making {path}", file=sys.stderr)
            make_video(path, seconds)
        difference = largest_difference(path)
        if difference > MAX_MEAN_DIFFERENCE:
            print(f"{path}: the frames differ, by {difference:.2f} of 255.", file=sys.stderr)
            return 1
        (ours, our_cpu), (theirs, their_cpu) = median_seconds(
            [lambda path: sample_frames(path, COUNT), with_decord], path, arguments.repeats
        )
        print(
            f"{seconds:>3} s video: sample_frames {ours:.2f} s (CPU {our_cpu:.2f}), decord "
            f"{theirs:.2f} s (CPU {their_cpu:.2f}): {theirs / ours:.2f} times as fast "
            f"(target {target}); frames differ by at most {difference:.2f} of 255"
        )
    return 0


if __name__ == "__main__":
    sys.exit(main())

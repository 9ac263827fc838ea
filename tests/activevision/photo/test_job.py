"""The photo path, through the real SDK. Material pictures stand in for photographs."""

import base64
import email
import email.policy
import io
import json
import subprocess
import sys
import threading
from contextlib import contextmanager, suppress

import pytest
from PIL import Image

import activevision
from activevision.styles import material
from tests.support.commands import invoke
from tests.support.loopback import Handler, serving

TASK = "silhouette_match_counting"
# 100 text tokens at $5, 1,000 image tokens at $8 and 5,000 output tokens at $30 a million.
USAGE = {"input_tokens": 1100, "input_tokens_details": {"text_tokens": 100}, "output_tokens": 5000}
COST = 0.1585


@pytest.fixture(scope="module")
def items():
    return [activevision.generate(TASK, 2, index, 1) for index in range(3)]


@pytest.fixture(scope="module")
def photos(items):
    return [material.paint(item.scene, texture_seed=9) for item in items]


@contextmanager
def image_server(items, step):
    """`step(index, try)` gives a picture, or a status and an error code. Yields the requests."""
    scaffolds, requests = [item.render("scaffold").tobytes() for item in items], []

    class Edits(Handler):
        def do_POST(self):
            head = f"Content-Type: {self.headers['Content-Type']}\r\n\r\n".encode()
            form = email.message_from_bytes(head + self.body(), policy=email.policy.HTTP)
            parts = {
                p.get_param("name", header="content-disposition"): p for p in form.iter_parts()
            }
            fields = {name: part.get_payload(decode=True) for name, part in parts.items()}
            index = scaffolds.index(Image.open(io.BytesIO(fields.pop("image"))).tobytes())
            requests.append((index, self.path, parts["image"].get_content_type(), fields))
            result = step(index, sum(request[0] == index for request in requests))
            if isinstance(result, tuple):
                error = {"error": {"code": result[1], "message": result[1]}}
                self.send(result[0], error, {"Retry-After": 0})
                return
            result.save(buffer := io.BytesIO(), "PNG", compress_level=0)
            picture = {"b64_json": base64.b64encode(buffer.getvalue()).decode()}
            with suppress(ConnectionError):
                self.send(200, {"created": 1, "data": [picture], "usage": USAGE})

    with serving(Edits) as url:
        yield f"{url}/v1", requests


def command(out, url, *options):
    recipe = ["--seed=2", "--per-task=3", "--difficulty=1", "--style=photo", "--concurrency=1"]
    return ["generate", TASK, *recipe, "--out", str(out), "--base-url", url, "--json", *options]


def generated(*arguments):
    result = invoke("activevision", *command(*arguments))
    return result.exit_code, json.loads(result.stdout)


def test_faults_end_as_documented_and_nothing_is_paid_twice(items, photos, tmp_path):
    steps = {
        0: [(429, "rate_limit_exceeded"), photos[0].resize((1024, 1024)), photos[0]],
        1: [(400, "moderation_blocked")],
        2: [photos[0], photos[1]],
    }
    with image_server(items, lambda index, turn: steps[index][turn - 1]) as (url, requests):
        for _ in range(2):
            status, result = generated(tmp_path, url, "--attempts=2")
            assert (status, result["sealed"], len(requests)) == (0, True, 6)
    assert list(result["set_aside"].values()) == ["refused", "failed"]
    assert result["cost"] == pytest.approx(4 * COST)
    assert len(list(tmp_path.glob("photos/*.png"))) == 4

    _, path, mime, fields = requests[0]
    assert (path, mime, fields.keys()) == (
        "/v1/images/edits",
        "image/png",
        {"model", "prompt", "size", "quality"},
    )
    assert (fields["model"], fields["size"]) == (b"gpt-image-2.5-sunburst", b"1536x1024")
    (row,) = activevision.load_dataset(data_dir=tmp_path, split="test")
    assert (row["style"], row["answer"], row["origin"]) == ("photo", items[0].answer, "generated")
    assert json.loads(row["check"])["earlier"] == [["its size is 1024×1024, not 1536×1024"]]


def test_a_dry_run_and_a_spent_budget_send_nothing(items, tmp_path):
    with image_server(items, None) as (url, requests):
        _, plan = generated(tmp_path / "a", url, "--dry-run")
        status, result = generated(tmp_path / "b", url, "--max-cost=0")
    assert (requests, (tmp_path / "a").exists(), plan["items"]) == ([], False, 3)
    assert plan["cost_high"] == pytest.approx(3 * plan["cost_low"])
    assert (status, result["waiting"], result["sealed"]) == (1, 3, False)


def test_the_image_model_is_recorded_and_stays_the_folders(items, photos, tmp_path):
    with image_server(items, lambda index, _: photos[index]) as (url, requests):
        _, first = generated(tmp_path, url, "--per-task=1", "--image-model=unlisted")
        assert generated(tmp_path, url, "--per-task=1")[1] == first
        for option, message in (
            ("--image-model=gpt-image-2", "image_model is 'unlisted' there"),
            ("--max-cost=5", "The price of unlisted is unknown"),
        ):
            refused = invoke("activevision", *command(tmp_path, url, "--per-task=1", option))
            assert (refused.exit_code, message in refused.stderr) == (2, True)
    assert [request[3]["model"] for request in requests] == [b"unlisted"]
    assert (first["sealed"], first["cost"]) == (True, None)
    made_by = json.loads((tmp_path / "release.json").read_text())["made_by"]
    assert made_by["image_model"] == "unlisted"


@pytest.mark.parametrize(
    ("option", "message"),
    [
        ("--difficulty=1,9", "difficulty 9 are 4608×3072"),
        ("--per-task=10000000", "at most 100,000"),
    ],
)
def test_what_cannot_be_photographed_is_refused_before_paying(items, tmp_path, option, message):
    with image_server(items, None) as (url, requests):
        refused = invoke("activevision", *command(tmp_path / "out", url, option))
    assert (refused.exit_code, message in refused.stderr) == (2, True)
    assert (requests, (tmp_path / "out").exists()) == ([], False)


def test_photo_options_are_refused_for_other_styles(tmp_path):
    result = invoke("activevision", "generate", "--seed=0", "--out", tmp_path, "--dry-run")
    assert (result.exit_code, "--dry-run is for --style photo" in result.stderr) == (2, True)


@pytest.mark.slow
def test_a_killed_job_resumes_and_a_person_rejects_before_the_seal(items, photos, tmp_path):
    reached, killed = threading.Event(), threading.Event()

    def step(index, turn):
        if (index, turn) == (2, 1):
            reached.set()
            killed.wait(60)
        return photos[index]

    with image_server(items, step) as (url, requests):
        with subprocess.Popen(
            [sys.executable, "-m", "activevision", *command(tmp_path, url)]
        ) as job:
            assert reached.wait(180)
            job.kill()
        killed.set()
        # As if the kill had come between the second picture and its line.
        log = tmp_path / "photos" / "log.jsonl"
        log.write_bytes(log.read_bytes()[:-20])
        status, result = generated(tmp_path, url, "--review")
        assert (status, result["passed"], (tmp_path / "release.json").exists()) == (0, 3, False)
        rejected = f"{TASK}-s2-d1-1"
        assert f'value="{rejected}"' in (tmp_path / "photos" / "sheet.html").read_text()
        generated(tmp_path, url, "--reject", rejected)
        assert generated(tmp_path, url)[1]["set_aside"] == {rejected: "rejected"}
    assert [request[0] for request in requests] == [0, 1, 2, 2]
    assert list(activevision.load_dataset(data_dir=tmp_path, split="test")["index"]) == [0, 2]

import pytest

from tests.support.pages import client_of
from vqa_harness.core.errors import InputError
from vqa_harness.web import media_store
from vqa_harness.web.media_store import Media, MediaStore
from vqa_harness.web.server import Site, serving

JSON = {"Content-Type": "application/json"}


@pytest.fixture(scope="module")
def site(tmp_path_factory):
    folder = tmp_path_factory.mktemp("site")
    (folder / "own.js").write_text("// own")
    actions = {
        "double": lambda body: 2 * body.required("number", int),
        "read": lambda body: (folder / "private-name").read_text(),
    }
    return Site(folder / "own.js", actions, MediaStore())


@pytest.fixture(scope="module")
def page(site):
    with client_of(site) as client:
        yield client


def test_the_page_is_on_loopback_under_a_strict_policy(page):
    assert page.address.startswith("http://127.0.0.1:")
    policy = page.get("/").headers["Content-Security-Policy"]
    assert policy.startswith("default-src 'none'; script-src 'self';")
    assert "unsafe" not in policy
    assert (page.get("/page.js").data, page.call("double", number=4)) == (b"// own", 8)


@pytest.mark.parametrize(
    ("headers", "status"),
    [
        ({"Host": "localhost:9000", "Origin": "http://localhost:9000"}, 200),
        ({"Host": "example.test"}, 403),
        ({"Host": "127.0.0.1.example.test"}, 403),
        ({"Origin": "http://example.test"}, 403),
        ({"Origin": "http://127.0.0.1:1"}, 403),
        ({"Origin": "null"}, 403),
        ({"Sec-Fetch-Site": "same-site"}, 403),
        ({"Sec-Fetch-Site": "cross-site", "Sec-Fetch-Dest": "document"}, 403),
    ],
)
def test_other_origins_and_hosts_are_refused(site, page, headers, status):
    (address,) = site.media.put(Media("image/png", b"picture"))
    assert page.request("POST", "/api/double", '{"number": 1}', JSON | headers).status == status
    assert page.get(address, **headers).status == status


def test_a_link_from_elsewhere_opens_the_page_but_a_frame_does_not(page):
    statuses = [
        page.get("/", **{"Sec-Fetch-Site": "cross-site", "Sec-Fetch-Dest": place}).status
        for place in ("document", "iframe")
    ]
    assert statuses == [200, 403]


@pytest.mark.parametrize(
    ("body", "headers", "status"),
    [
        ('{"number": 1}', {"Content-Type": "text/plain"}, 415),
        (None, JSON | {"Content-Length": "1000001"}, 413),
        (None, JSON | {"Content-Length": "-1"}, 400),
        ("[1]", JSON, 400),
        ("{", JSON, 400),
        pytest.param("[" * 100_000, JSON, 400, id="deep"),
        ('{"number": true}', JSON, 400),
        ("{}", JSON, 400),
    ],
)
def test_a_bad_body_is_refused(page, body, headers, status):
    assert page.request("POST", "/api/double", body, headers).status == status


@pytest.mark.parametrize("path", ["/../server.py", "/%2e%2e/server.py", "/own.js", "/media/0"])
def test_nothing_else_is_served(page, path):
    assert page.get(path).status == 404


def test_an_unexpected_error_names_no_file_on_the_page(page, caplog):
    assert "private-name" not in page.call("read", 500)["error"]
    assert "private-name" in caplog.text


@pytest.mark.parametrize(
    ("wanted", "status", "span"),
    [
        ("bytes=2-4", 206, (2, 5)),
        ("bytes=70000-", 206, (70_000, 256_000)),
        ("bytes=-3", 206, (255_997, 256_000)),
        ("bytes=255990-999999", 206, (255_990, 256_000)),
    ],
)
def test_a_video_is_served_in_ranges(site, page, tmp_path, wanted, status, span):
    data = bytes(range(250)) * 1024
    (tmp_path / "clip.mp4").write_bytes(data)
    (address,) = site.media.put(Media("video/mp4", lambda: tmp_path / "clip.mp4"))
    response = page.get(address, Range=wanted)
    assert (response.status, response.data) == (status, data[slice(*span)])
    if status == 206:
        assert response.headers["Content-Range"] == f"bytes {span[0]}-{span[1] - 1}/256000"
    assert "clip" not in str(response.headers)
    assert page.get(address, Range="bytes=256000-").status == 416


def test_a_taken_port_is_refused_if_it_was_asked_for_and_passed_over_if_not(site, page):
    taken = int(page.address.rstrip("/").rpartition(":")[2])
    with pytest.raises(InputError, match=f"Cannot use port {taken}"), serving(site, taken):
        pass
    with serving(site, None, usual_port=taken) as address:
        assert address != page.address


def test_old_media_give_way_but_an_items_own_stay_together(monkeypatch):
    monkeypatch.setattr(media_store, "MAX_HELD_BYTES", 7)
    media, held = Media("image/png", b"12345678"), MediaStore()
    first, second = held.put(media, media), held.put(media, media, media)
    assert [held.get(address) for address in first + second] == [None, None, media, media, media]

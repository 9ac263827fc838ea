import pytest

from agentvqa.data.published import parse_row
from agentvqa.data.sources import DOMAINS, SOURCES
from tests.support.copies import agentvqa_row, image_cell
from vqa_harness.core.itemset import RowError
from vqa_harness.data.repos import LocalRepo


def parse(source="atari", **cells):
    return parse_row(SOURCES[source], 3, agentvqa_row(**cells), LocalRepo.at("."), "custom")


def test_each_domain_has_200_items_in_23_sources():
    sizes = [sum(s.rows for s in SOURCES.values() if s.domain == domain) for domain in DOMAINS]
    assert (sizes, len(SOURCES)) == ([200] * 5, 23)


@pytest.mark.parametrize(
    ("options", "answer", "kept", "letter"),
    [
        (["a", None, " ", "None "], 3, ("a", "None"), "B"),
        (["a", "", "c"], "c", ("a", "c"), "B"),
        (
            ["A. right", "B) left", "(C) up", "A. down"],
            "b",
            ("right", "left", "up", "A. down"),
            "B",
        ),
        ([None, "B. x", "C. y"], "C. y", ("x", "y"), "B"),
        (["3", "2", "1"], "2", ("3", "2", "1"), "B"),
        (["3", "2", "1"], 2, ("3", "2", "1"), "C"),
        (["B", "A"], "A", ("B", "A"), "A"),
        (["O", "X"], "X", ("O", "X"), "B"),
        (["no", "yes"], "Yes", ("no", "yes"), "B"),
        (["us", "US"], "US", ("us", "US"), "B"),
        (["A.M.", "B."], 0, ("A.M.", "B."), "A"),
    ],
)
def test_options_lose_their_padding_and_are_lettered_anew(options, answer, kept, letter):
    record = parse(Options=options, Answer=answer)
    assert (record.options, record.answer) == (kept, letter)


@pytest.mark.parametrize(
    ("cells", "message"),
    [
        ({"Options": ["a", None, "c"], "Answer": 1}, "Answer: 1 points at padding"),
        ({"Options": ["x", "", "y"], "Answer": "B"}, "Answer: 'B' points at padding"),
        ({"Answer": -1}, "Answer: -1 points outside"),
        ({"Answer": True}, "Answer: expected a position"),
        ({"Options": ["up", "up"], "Answer": "up"}, "Answer: .* text of 2 options"),
        ({"Options": ["a", None]}, "Options: .* this one has 1"),
        ({"Options": list("abcdefghijklmnopqrstuvwxyz0")}, "Options: .* this one has 27"),
        ({"Options": "a, b"}, "Options: expected a list"),
        ({"Question": " "}, "Question: expected text"),
        ({"Image": None}, "Image: a row needs exactly one"),
        ({"Image": {"bytes": b"no picture"}}, "Image: not an image"),
        ({"Image": {"path": "../secret.png"}}, "Image: .* leaves its folder"),
        ({"Video": "/etc/passwd"}, "Video: .* leaves its folder"),
        ({"Video": "https://elsewhere.example/a.mp4"}, "Video: .* leaves its folder"),
    ],
)
def test_a_malformed_row_is_named_with_its_field(cells, message):
    with pytest.raises(RowError, match=f"^atari, row 3, field {message}"):
        parse(**cells)


def test_only_a_pointing_source_has_points():
    options = {"Options": ["[1, 2]", "up"]}
    assert parse("aitw", **options).has_points
    assert not parse("gameqa", **options).has_points
    assert not parse("aitw").has_points


def test_the_digest_follows_the_content():
    digests = [parse().digest, parse(Answer=1).digest, parse(Image=image_cell(colour="red")).digest]
    assert len(set(digests)) == 3
    assert parse(Options=["A. w", "x", "y", "z", None]).digest == digests[0]

import pytest

from vqa_harness.data.templates import check, fill, read_template

VALUES = {"question": "Q {domain}", "domain": "D", "episode_goal": "G"}


@pytest.mark.parametrize(
    ("template", "sent"),
    [
        ("{Domain} {episode goal} {EPISODE-GOAL} {episodeGoal} { domain }", "D G G G D"),
        (r"a\n{domain}\t{question}", r"a\nD\tQ {domain}"),
        (r'\boxed{answer} \text{domain} {"a": 1} {A} {{domain}}', None),
    ],
)
def test_placeholders_are_filled_however_they_are_typed_and_other_braces_stay(template, sent):
    check(template, list(VALUES), [])
    assert fill(template, VALUES) == (sent or template.replace("{{domain}}", "{domain}"))


@pytest.mark.parametrize("template", ["{Domian}x {Questions}", "{{ domain }}", r"a\n{domain}"])
def test_text_that_looks_meant_as_something_else_gets_a_warning(caplog, template):
    check(template, list(VALUES), [])
    assert "in the prompt is" in caplog.text


def test_plain_braces_and_latex_get_no_warning(caplog):
    check(r"{question} \boxed{answer} {Your answer} \neq", list(VALUES), ["question"])
    assert not caplog.text


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "cp1252"])
def test_a_prompt_file_reads_the_same_however_it_was_saved(tmp_path, encoding):
    (path := tmp_path / "p.txt").write_bytes("Wähle – kurz:\r\n{question}\r\n".encode(encoding))
    assert read_template(path) == "Wähle – kurz:\n{question}"

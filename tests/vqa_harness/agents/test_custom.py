import io
import json
import os
import shutil
from dataclasses import replace

import pytest
from PIL import Image

from tests.support.providers import REQUEST, opened
from vqa_harness.agents import folders
from vqa_harness.core.errors import FatalError, InputError, RequestError
from vqa_harness.core.message import Tool
from vqa_harness.core.request import Request
from vqa_harness.media.pictures import encode

KEY = "made-up-key-0123456789"


def kept(reply):
    files = (path for path in reply.workspace.rglob("*") if not path.is_dir())
    return {str(path.relative_to(reply.workspace)): path.read_bytes() for path in files}


def test_each_item_gets_a_fresh_folder_with_its_pictures_and_question(start, no_sandbox):
    command = "ls -A . | xargs; cat question.txt; cp image-2.png copy.png"
    agent = start("agent:custom", agent_command=command, no_sandbox=no_sandbox)
    photo = Image.new("RGB", (30, 20), "blue")
    photo.info["comment"] = b"the answer is 7"
    request = Request("Wie viele Äpfel?", (encode(photo, "png"), encode(photo, "jpeg")))
    for reply in (agent.ask(request), agent.ask(request)):
        names, question = reply.text.splitlines()
        assert sorted(names.split()) == ["image-2.png", "image.png", "question.txt"]
        assert (question, reply.status) == ("Wie viele Äpfel?", "ok")
        assert kept(reply).keys() == {"stdout.txt", "files/copy.png"}
        copy = Image.open(io.BytesIO(kept(reply)["files/copy.png"]))
        assert (copy.format, copy.size, copy.info) == ("PNG", (30, 20), {})


def test_its_python_has_the_vision_libraries_and_nothing_of_ours(scripted, no_sandbox):
    source = """
        from importlib.util import find_spec
        names = "numpy scipy PIL activevision agentvqa vqa_harness datasets".split()
        print(*filter(find_spec, names))
    """
    assert scripted(source, no_sandbox=no_sandbox).ask(REQUEST).text == "numpy scipy PIL"


def test_it_gets_the_named_key_alone_and_the_key_is_kept_nowhere(scripted, no_sandbox, monkeypatch):
    monkeypatch.setenv("MY_KEY", KEY)
    monkeypatch.setenv("OTHER_SECRET", "not for agents")
    source = """
        import json, os, sys
        key = os.environ["MY_KEY"]
        print(json.dumps([key, len(key), "OTHER_SECRET" in os.environ]))
        print(key, file=sys.stderr)
        open("notes.bin", "wb").write(b"\\xff" + key.encode())
        open(key, "w").close()
    """
    reply = scripted(source, no_sandbox=no_sandbox, api_key_env="MY_KEY").ask(REQUEST)
    assert json.loads(reply.text) == ["[hidden]", len(KEY), False]
    assert kept(reply)["files/notes.bin"] == b"\xff[hidden]"
    assert KEY not in str(kept(reply))


def test_only_plain_files_are_kept_and_only_so_many(scripted, no_sandbox, home, monkeypatch):
    monkeypatch.setattr(folders, "MAX_KEPT_FILES", 3)
    monkeypatch.setattr(folders, "MAX_KEPT_BYTES", 1000)
    (home / "answers.txt").write_text("7")
    source = f"""
        import os
        os.symlink({str(home / "answers.txt")!r}, "a-link")
        os.symlink({str(home)!r}, "a-linked-folder")
        os.mkfifo("a-pipe")
        open("big", "w").write("x" * 1001)
        for name in "wxyz":
            open(name, "w").write(name)
    """
    files = kept(scripted(source, no_sandbox=no_sandbox).ask(REQUEST))
    assert files.keys() == {"stdout.txt", "left-out.txt", "files/w", "files/x", "files/y"}
    assert b"not kept: 5." in files["left-out.txt"]


@pytest.mark.slow
def test_no_temporary_folder_outlives_the_agent(scripted, no_sandbox, tmp_path):
    source = """
        import os
        for _ in range(1200):
            os.mkdir("d")
            os.chdir("d")
        os.chmod("..", 0)
    """
    agent = scripted(source, no_sandbox=no_sandbox)
    shutil.rmtree(agent.ask(REQUEST).workspace)
    agent.close()
    assert list((tmp_path / "temporary").iterdir()) == []


@pytest.mark.parametrize(
    "command",
    [
        "./say.sh",
        "sh -e say.sh",
        "WORD=x sh ~/say.sh | cat",
        "say.sh",
        "python3 -X utf8 say.py",
        "./say.py",
        "python -c 'print(\"said\")'",
    ],
)
@pytest.mark.slow
def test_a_script_is_found_however_it_is_named(start, no_sandbox, home, monkeypatch, command):
    for name, text in (
        ("say.sh", "#!/bin/sh\necho said"),
        ("say.py", "#!/x/python\nprint('said')"),
    ):
        (home / name).write_text(text)
        (home / name).chmod(0o755)
    monkeypatch.chdir(home)
    monkeypatch.setenv("PATH", f"{home}:{os.environ['PATH']}")
    agent = start("agent:custom", agent_command=command, no_sandbox=no_sandbox)
    assert agent.ask(REQUEST).text == "said"


def test_an_edited_script_is_another_setting(home):
    script = home / "agent.py"

    def settings(source):
        script.write_text(source)
        return opened("agent:custom", agent_command=f"python {script}").settings

    assert settings("print(1)") == settings("print(1)") != settings("print(2)")


def test_a_crash_is_a_failed_request_and_not_an_answer(scripted, no_sandbox):
    agent = scripted("print('<answer>3</answer>'); 1 / 0", no_sandbox=no_sandbox)
    with pytest.raises(RequestError, match=r"exit code 1.*ZeroDivisionError"):
        agent.ask(REQUEST)


@pytest.mark.parametrize("command", ["no-such-program", "python -c 'import no_such_module'"])
def test_an_agent_that_cannot_start_stops_the_run(start, no_sandbox, command):
    with pytest.raises(FatalError, match=r"no.such.*\n.*cannot start"):
        start("agent:custom", agent_command=command, no_sandbox=no_sandbox).ask(REQUEST)


@pytest.mark.parametrize("bwrap", [None, "#!/bin/sh\necho 'No permissions' >&2; exit 1"])
def test_without_a_working_sandbox_the_run_is_refused(start, home, monkeypatch, bwrap):
    if bwrap:
        (home / "bwrap").write_text(bwrap)
        (home / "bwrap").chmod(0o755)
    monkeypatch.setenv("PATH", str(home))
    with pytest.raises(InputError, match=r"(not installed|No permissions).*\n.*--no-sandbox"):
        start("agent:custom", agent_command="echo 7")


def test_the_system_prompt_heads_the_question_and_tools_are_refused(scripted):
    agent = scripted("print(open('question.txt').read())", no_sandbox=True)
    assert agent.ask(replace(REQUEST, system="Be brief.")).text == f"Be brief.\n\n{REQUEST.text}"
    with pytest.raises(FatalError, match="its own tools"):
        agent.ask(replace(REQUEST, tools=(Tool("zoom", "", {}),)))

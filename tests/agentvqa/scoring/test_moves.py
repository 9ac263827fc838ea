import pytest

from agentvqa.scoring.moves import read_move

MOVES = ("turn left", "turn right", "forward", "pick up", "drop", "toggle")


@pytest.mark.parametrize(
    ("reply", "move"),
    [
        ("turn left", "turn left"),
        (" Turn_Right.\n", "turn right"),
        ("**Go forward**", "forward"),
        ("pickup", "pick up"),
        ("left", "turn left"),
        ("Step 3: drop", "drop"),
        ("turn_left()", "turn left"),
        ("I will move forward.", "forward"),
        ("I must pick up the key later.\nAction: turn left", "turn left"),
        ("Action: forward\nThat lets me pick up the key.", "forward"),
        ("To pick up the key, the next action is to turn right.", "turn right"),
        ("I could go forward or drop it.\n\ntoggle", "toggle"),
        ("turn left\n\nThen I can go forward and pick up the ball.", "turn left"),
        ("<think>forward? no</think>turn right", "turn right"),
        ("Not forward. <answer>drop</answer>", "drop"),
        ('{"action": "toggle", "why": "I cannot go forward"}', "toggle"),
        ("I can't go forward, so I turn left.", "turn left"),
        ("Action: forward\nWait, that is a wall.\nAction: turn left", "turn left"),
        ("turn left or turn right", None),
        ("Action: turn left, forward", None),
        ("1. turn left\n2. forward\n3. pick up", None),
        ("Action: turn left\nforward", None),
        ("turn left\nActually, no: I will go forward.", None),
        ("Do not drop it.", None),
        ("turn", None),
        ("The ball is on the left.", None),
        ("A", None),
        ("", None),
        (None, None),
    ],
)
def test_a_reply_commits_to_one_move_or_to_none(reply, move):
    assert read_move(reply, MOVES).value == move


@pytest.mark.parametrize(
    "moves", [("up", "pick up"), ("+", "-"), ("+1", "-1"), ("LEFT", "LEFTFIRE"), ("上", "下")]
)
def test_every_name_reads_as_itself(moves):
    assert [read_move(move, moves).value for move in moves] == list(moves)
    assert [read_move(f"Action: {move}", moves).value for move in moves] == list(moves)

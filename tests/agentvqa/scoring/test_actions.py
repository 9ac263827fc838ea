import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from agentvqa import extract_action
from agentvqa.scoring.actions import Action, read_action

AT = (612, 340)
FORMS = {
    Action("click", AT): [
        "pyautogui.click(612, 340)",
        "pyautogui.click(x=612, y=340, button='left', duration=0.2)",
        "import pyautogui, time\n# Not click(1, 2).\npyautogui.click(612, 340)\ntime.sleep(1)",
        "import pyautogui\n'''\nThought:\nI tried click(1, 2).\n'''\npyautogui.click(612, 340)",
        "pyautogui.moveTo(612, 340); pyautogui.click()",
        "pyautogui.moveTo(x=612, y=340)\npyautogui.click(x=612, y=340)",
        "pyautogui.click((612, 340))",
        "click(start_box='<|box_start|>(612,340)<|box_end|>')",
        "Thought: type('x') did nothing.\nAction: click(point='<point>612 340</point>')",
        "click(start_box='[600, 330, 624, 350]')",
        '{"action": "left_click", "coordinate": [612, 340]}',
        'Action: Go back\n<tool_call>\n{"name": "computer_use", "arguments": '
        '{"action": "left_click", "coordinate": [612, 340]}}\n</tool_call>',
        json.dumps({"name": "click", "arguments": json.dumps({"x": 612, "y": 340})}),
        "<tool_call>\n<function=computer_use>\n<parameter=action>\nleft_click\n</parameter>\n"
        "<parameter=coordinate>\n[612, 340]\n</parameter>\n</function>\n</tool_call>",
        "{'action': 'CLICK', 'value': None, 'position': [612, 340]}",
        '{"action_type": "CLICK", "parameters": {"x": 612, "y": 340}}',
        '{"thought": "not [1, 2]", "action": "click(612, 340)"}',
        'do(action="Tap", element=[612,340])',
        "## Thought:\nScroll down later.\n## Action:\nClick on it.\n## Code:\n"
        "```python\npyautogui.click(x=612, y=340)\n```",
        '{"bbox_2d": [600, 330, 624, 350]}',
        '```json\n[{"bbox_2d": [600, 330, 624, 350], "label": "OK"}]\n```',
        '```json\n[{"point_2d": [612, 340], "label": "OK"}]\n```',
        '{"x1": 600, "y1": 330, "x2": 624, "y2": 350}',
        "click 612 340",
        "<box>600 330 624 350</box>",
        "<|box_start|>(600,330),(624,350)<|box_end|>",
        "CLICK(box=[[600,330,624,350]])",
        "CLICK(box=[[600,330,624,350]], element_info='OK, or (not)')",
        "CLICK <point>[[612, 340]]</point>",
        "[612, 340]",
        "(612, 340)",
        "612, 340",
        "**Tap: [612, 340]**",
        "I would click the search button at (612, 340).",
        "<think>click(1, 2)</think>click(612, 340)",
        "Maybe click(1, 2). <answer>click(612, 340)</answer>",
        "I should not click(1, 2). click(612, 340)",
        "click(612, 340)\nclick(612, 340)",
    ],
    Action("double_click", AT): [
        "pyautogui.doubleClick(612, 340)",
        "pyautogui.click(612, 340, clicks=2)",
        "pyautogui.click(612, 340, 2)",
        "left_double(start_box='(612,340)')",
        '{"type": "double_click", "x": 612, "y": 340}',
        "Double-click the folder at (612, 340).",
    ],
    Action("right_click", AT): [
        "pyautogui.rightClick(x=612, y=340)",
        "pyautogui.click(612, 340, button='right')",
        "right_single(start_box='<|box_start|>(612,340)<|box_end|>')",
        '{"type": "computer_call", "action": {"type": "click", "button": "right", "x": 612, '
        '"y": 340}}',
        "Right click [612, 340]",
        "I will right-click on the file, which is at [612, 340].",
    ],
    Action("long_press", AT): [
        "long_press(start_box='(612,340)', time='')",
        "mobile.long_press(x=612, y=340)",
        '{"action": "long_press", "coordinate": [612, 340], "time": 2}',
        "Long press: [612, 340]",
    ],
    Action("drag", AT, end=(20, 30)): [
        "pyautogui.moveTo(612, 340)\npyautogui.dragTo(20, 30, duration=1.0, button='left')",
        "drag(start_box='(612,340)', end_box='(20,30)')",
        "drag(612, 340, 20, 30)",
        '{"action": "left_click_drag", "coordinate": [20, 30], "start_coordinate": [612, 340]}',
        '{"type": "drag", "path": [{"x": 612, "y": 340}, {"x": 9, "y": 9}, {"x": 20, "y": 30}]}',
        "drag_and_drop(x=612, y=340, destination_x=20, destination_y=30)",
        "Drag the slider from (612, 340) to (20, 30).",
    ],
    Action("scroll", AT, direction="down"): [
        "pyautogui.moveTo(x=612, y=340)\npyautogui.scroll(-3)",
        "pyautogui.scroll(-3, x=612, y=340)",
        "pyautogui.scroll(-3, 612, 340)",
        "scroll(start_box='(612,340)', direction='down')",
        '{"action": "scroll", "coordinate": [612, 340], "scroll_direction": "down", '
        '"scroll_amount": 3}',
        '{"type": "scroll", "x": 612, "y": 340, "scroll_x": 0, "scroll_y": 500}',
        '{"action": "swipe", "coordinate": [612, 340], "coordinate2": [600, 40]}',
    ],
    Action("scroll", direction="up"): [
        "pyautogui.scroll(5)",
        '{"action": "scroll", "pixels": 300}',
        "SCROLL [UP]",
        "Swipe down",
        "I need to scroll up to see the header.",
    ],
    Action("scroll", direction="right"): ["pyautogui.hscroll(10)", "swipe(direction='left')"],
    Action("type", text="it's (1, 2)"): [
        'pyautogui.write("it\'s (1, 2)", interval=0.05)',
        "pyautogui.typewrite('it\\'s (1, 2)', 0.1)",
        "pyautogui.write(message='''it's (1, 2)''')",
        "type(content='it's (1, 2)')",
        '{"action": "type", "text": "it\'s (1, 2)"}',
        "pyperclip.copy(\"it's (1, 2)\")\npyautogui.hotkey('ctrl', 'v')",
        "TYPE [it's (1, 2)]",
        "Type: it's (1, 2)",
        "type it's (1, 2)",
    ],
    Action("type", text="to: me"): ["pyautogui.write('to: me')"],
    Action("type", text="42\n"): [
        "type(content='42\\n')",
        "pyautogui.write('42')\npyautogui.press('enter')",
        'Type "42" and press Enter.',
    ],
    Action("key", text="ctrl+shift+t"): [
        "pyautogui.hotkey('ctrl', 'shift', 't')",
        "pyautogui.hotkey(keys=['shift', 'ctrl', 't'])",
        "hotkey(key='ctrl shift t')",
        '{"action": "key", "text": "Control+Shift+T"}',
        '{"type": "keypress", "keys": ["CTRL", "SHIFT", "T"]}',
        "Press Ctrl+Shift+T.",
    ],
    Action("key", text="enter"): [
        "pyautogui.press('return')",
        '{"action": "system_button", "button": "Enter"}',
        "PRESS_ENTER",
    ],
    Action("key", text="home"): ["pyautogui.press('home')", "key home"],
    Action("key", text="alt+f4"): [
        "pyautogui.keyDown('alt'); pyautogui.press('f4'); pyautogui.keyUp('alt')",
        "keyDown('alt')\nkeyDown('f4')\nkeyUp('f4')\nkeyUp('alt')",
        "keyboard_press('Alt+F4')",
    ],
    Action("key", text="pageup"): ["key page up"],
    Action("drag", (5, 6), end=(7, 8)): [
        "pyautogui.moveTo(5, 6); pyautogui.dragTo(7, 8, duration=1.); pyautogui.mouseUp(); "
    ],
    Action("type", text="tents"): [
        "[{'action': 'type', 'point': [-100, -100], 'input_text': 'tents'}]"
    ],
    Action("back"): [
        "press_back()",
        "mobile.back()",
        '{"action_type": "navigate_back"}',
        "Go back.",
    ],
    Action("home"): ['{"action": "system_button", "button": "Home"}', "Press the home button"],
    Action("wait"): ["WAIT", "wait()", "time.sleep(5)", '{"action": "wait", "time": 2}'],
    Action("done"): [
        "```DONE```",
        "done (the goal is reached)",
        "computer.terminate(status='success')",
        "finished(content='I did click(1, 2).')",
    ],
    Action("done", text="impossible"): ["FAIL", '{"action": "terminate", "status": "failure"}'],
}


@pytest.mark.parametrize(
    ("reply", "action"), [(reply, action) for action, forms in FORMS.items() for reply in forms]
)
def test_an_action_is_read_in_the_forms_that_models_write(reply, action):
    assert extract_action(reply) == action


@pytest.mark.parametrize(
    "reply",
    [
        None,
        "",
        "B",
        "I cannot see the button.",
        "click(1, 2)\nclick(3, 4)",
        "Action: click(1, 2)\nAction: click(3, 4)",
        "click [1, 2] or [3, 4]",
        "click [1, 2] or right_click [1, 2]",
        "pyautogui.click(1, 2)\npyautogui.write('x')",
        'click(1, 2)\ntype "x"',
        'Click [1, 2], then type "x".',
        '[{"action": "click", "x": 1, "y": 2}, {"action": "type", "text": "x"}]',
        "pyautogui.moveTo(1, 2)",
        "pyautogui.click()",
        "pyautogui.tripleClick(1, 2)",
        "pyautogui.click(1, 2, button='middle')",
        "pyautogui.keyDown('shift')\npyautogui.click(1, 2)",
        '{"action": "zoom", "coordinate": [1, 2]}',
        "pyautogui.click(x=1 + 1, y=2)",
        "pyautogui.click(*find((1, 2)))",
        "pyautogui.write(name)",
        "pyautogui.scroll(0)",
        "pyautogui.moveTo(1, 2)\npyautogui.drag(100, 0)",
        "pyautogui.move(1, 2)\npyautogui.click()",
        "pyautogui.press(['tab', 'enter'])",
        "pyautogui.keyDown('a')",
        "pyautogui.mouseUp()",
        '{"action": "left_click", "coordinate": [1, 2], "text": "shift"}',
        '{"type": "click", "x": 1, "y": 2, "keys": ["CTRL"]}',
        '{"POINT": [1, 2], "to": "up"}',
        "page.mouse.wheel(0, 300)",
        "pyautogui.click(612, 34",
        '{"action": "scroll", "coordinate": [1, 2], "dir',
        "<think>click(1, 2)",
        "click(1, 2). Wait, that's wrong.",
        "Do not click [1, 2].",
    ],
)
def test_no_action_an_unknown_one_or_two_different_ones_are_no_answer(reply):
    assert extract_action(reply) is None


def test_code_is_never_run(tmp_path):
    assert extract_action(f"pyautogui.write(open({str(tmp_path / 'x')!r}, 'w').name)") is None
    assert list(tmp_path.iterdir()) == []


def test_named_axes_and_swipes_follow_a_view_that_puts_y_first():
    assert read_action("click(x=612, y=340)", y_first=True).point == (340, 612)
    assert read_action("click [340, 612]", y_first=True).point == (340, 612)
    assert read_action("swipe [900, 500] to [100, 500]", y_first=True).direction == "down"


@pytest.mark.parametrize("action", FORMS)
def test_every_action_reads_back_from_its_own_line(action):
    assert extract_action(str(action)) == action


PIECES = [*"a \n\t\\\"'é😀", "[1, 2]", "click(1, 2)", ". Done", "Action: ", "<think>", "```"]


@given(st.lists(st.sampled_from(PIECES), min_size=1).map("".join))
def test_any_typed_text_reads_back(text):
    assert extract_action(str(Action("type", text=text))) == Action("type", text=text)


@pytest.mark.parametrize("unit", ["{", "click(", "type('", "[1, ", '{"action": ', "```", "drag "])
def test_a_long_hostile_reply_does_not_hide_its_action(unit):
    assert extract_action(unit * 20_000 + "\nAnswer: click(3, 4)") == Action("click", (3, 4))

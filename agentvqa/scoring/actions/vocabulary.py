"""What models and logs call each verb and each key."""

import re
from collections.abc import Iterable
from functools import lru_cache

# By what the name means. Case, spaces and underscores do not count. The last lines are no verbs
# of ours: `meaning.py` turns them into one, or into none.
_NAMES = {
    "click": "click leftclick leftsingle singleclick tap touch clickat",
    "double_click": "doubleclick leftdouble leftdoubleclick doubletap dblclick",
    "right_click": "rightclick rightsingle contextclick",
    "long_press": "longpress longclick longtap pressandhold",
    "drag": "drag dragto leftclickdrag draganddrop",
    "scroll": "scroll vscroll scrollat scrolldocument",
    "type": "type write typewrite typing typetext typetextat input inputtext fill keyboardtype",
    "key": "key press hotkey keypress presskey keycombination systembutton keyboardpress",
    "back": "back goback pressback navigateback",
    "home": "home gohome presshome navigatehome",
    "wait": "wait sleep wait5seconds noop",
    "done": "done finish finished terminate complete completed stop end status taskcomplete",
    "impossible": "impossible fail infeasible",
    "enter": "enter pressenter keyboardenter",
    "hscroll": "hscroll",
    "swipe": "swipe",
    "move": "move moveto mousemove hover hoverat",
    "copy": "copy",
    "tool": "do computer computeruse mobileuse",
    "hold": "keydown keyup",
    "release": "mouseup leftmouseup",
    "other": "tripleclick middleclick mousedown leftmousedown holdkey dragrel moverel openapp "
    "wheel zoom",
}
_MEANINGS = {name: meaning for meaning, names in _NAMES.items() for name in names.split()}
_KEYS = {
    "ctrl": "control ctrlleft ctrlright controll controlleft controlormeta",
    "alt": "option altleft altright",
    "shift": "shiftleft shiftright",
    "meta": "cmd command win winleft windows super",
    "enter": "return kpenter",
    "esc": "escape",
    "delete": "del",
    "space": "spacebar",
    "pageup": "pgup",
    "pagedown": "pgdn",
    **{way: f"arrow{way} {way}arrow" for way in ("up", "down", "left", "right")},
}
_KEY_NAMES = {other: key for key, others in _KEYS.items() for other in others.split()}
MODIFIERS = ("ctrl", "alt", "shift", "meta")
NAMED_KEYS = {*_KEYS, *_KEY_NAMES, "tab", "backspace", "end", "insert"} | {
    f"f{number}" for number in range(1, 13)
}


@lru_cache(maxsize=256)
def meaning_of(name: str) -> str | None:
    """Of a name such as `pyautogui.doubleClick` or `Long Press`."""
    if name in ("pyautogui.drag", "pyautogui.move"):  # Their numbers are offsets, not places.
        return "other"
    return _MEANINGS.get(re.sub(r"[\s_-]", "", name.rpartition(".")[2].lower()))


def key_combination(written: Iterable[str]) -> str:
    """One spelling for keys that are pressed together, such as "ctrl+shift+t"."""
    keys: dict[str, None] = {}
    for text in written:
        text = re.sub(r"(page|arrow)[ _]| (?=arrow)", r"\1", text.lower())
        text = {" ": "space", "\n": "enter", "\t": "tab"}.get(text, text)
        text = re.sub(rf"\b({'|'.join(MODIFIERS)}|cmd)-(?=.)", r"\1+", text)
        for key in re.findall(r"[^\s+]+|(?:^|(?<=\+))\+$", text):
            key = re.sub(r"(?<=\w)_(?=\w)", "", key)
            keys[_KEY_NAMES.get(key, key)] = None
    held = [key for key in MODIFIERS if key in keys]
    return "+".join([*held, *(key for key in keys if key not in held)])

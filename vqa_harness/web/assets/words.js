// An item's words: its goal, history, question and options.

import { el, letterOf } from "/shell.js";

export function wording(item) {
  const part = (title, text, style = "") => text && [el("h3", {}, title), el(`p.text.${style}`, {}, text)];
  return [
    part("Goal", item.goal, "question"),
    part("Actions so far", item.history),
    part("Question", item.question, "question"),
  ];
}

// With `choose`, a click or the letter's key chooses an option. `right` and `given` are letters.
export function optionList(item, { choose, right, given, remarks = {} }) {
  const rows = item.options.map((text, index) => {
    const letter = letterOf(index);
    const style = letter === right ? "good" : letter === given ? "bad" : "";
    const row = el(
      `button.option.${style}`,
      { type: "button", disabled: !choose, onclick: () => choose(letter) },
      el("span.letter", {}, letter),
      el("span.text", {}, text),
      remarks[letter] && el("span.soft", {}, remarks[letter]),
    );
    row.dataset.key = letter;
    return row;
  });
  return el("div.options", {}, rows);
}

export function showChoice(letter) {
  for (const row of document.querySelectorAll(".option")) row.ariaPressed = row.dataset.key === letter;
  // Enter would otherwise press the button that Tab last reached, and undo this choice.
  if (document.activeElement.matches("button:not([aria-pressed=true])")) document.activeElement.blur();
}

export const callout = (style, title, ...rest) => el(`p.callout.${style}`, {}, el("b", {}, title), rest);

export function table(headings, rows) {
  const line = (tag, cells) => el("tr", {}, cells.map((cell) => el(tag, {}, cell)));
  return el("table", {}, line("th", headings), rows.map((cells) => line("td", cells)));
}

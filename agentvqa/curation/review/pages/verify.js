// Stage 5: answer each kept item without its key.

import { button, call, draw, el, heading } from "/shell.js";
import { viewer } from "/viewer.js";
import { callout, optionList, showChoice, wording } from "/words.js";

const refresh = () => call("next", {}, show);

function show(view) {
  heading("Verify", `${view.done} answered, ${view.left} left`, view.done, view.done + view.left);
  if (view.item) return ask(view);
  viewer.hide();
  draw([
    el("h2", {}, "Nothing is waiting"),
    el("p", {}, "Items come here once they are kept. Those on which an answer differed from the key are back in curation."),
  ], button("Look again", "Enter", refresh));
}

function ask({ item, ticket, trouble }) {
  let chosen = null;
  const note = el("input", { type: "text", placeholder: "For the curator, if your answer differs", ariaLabel: "Note" });
  const send = (letter) => call("answer", { ticket, letter, note: note.value }, show, refresh);
  const submit = Object.assign(button("Submit", "Enter", () => send(chosen), "primary"), { disabled: true });
  const choose = (letter) => {
    chosen = letter;
    submit.disabled = false;
    showChoice(letter);
    viewer.mark({ chosen, pick: choose });
  };
  note.onkeydown = (event) => event.key === "Escape" && note.blur();
  draw([
    trouble && callout("bad", "The media do not open.", "The terminal that runs the server says why."),
    wording(item),
    optionList(item, { choose }),
    el("h3", {}, "Note"),
    note,
  ], [submit, button("No one right option", "?", () => send(null)), button("Note", "/", () => note.focus(), "small")]);
  viewer.show(item);
  viewer.mark({ pick: choose });
}

refresh();

// Stage 5: answer each kept item without its key.

import { button, call, draw, el, heading, judging, noteField, present } from "/shell.js";
import { viewer } from "/viewer.js";
import { callout, optionList, showChoice, wording } from "/words.js";

const refresh = () => call("next", {}, show);

function show(view) {
  const head = () => heading("Verify", `${view.done} answered, ${view.left} left`, view.done, view.done + view.left);
  if (view.item) return present(viewer.show(view.item), () => {
    head();
    ask(view);
  });
  head();
  viewer.hide();
  draw([
    el("h2", {}, "Nothing is waiting"),
    el("p", {}, "Items come here once they are kept. Those on which an answer differed from the key are back in curation."),
    view.without_media > 0 && callout("bad", `Media missing: ${view.without_media}.`, "Those items cannot be verified. The terminal that runs the server names them."),
  ], button("Look again", "Enter", refresh));
}

function ask({ item, ticket }) {
  let chosen = null;
  const note = noteField("For the curator, if your answer differs");
  const send = (letter) => call("answer", { ticket, letter, note: note.value }, show, refresh);
  const submit = Object.assign(judging(button("Submit", "Enter", () => send(chosen), "primary")), { disabled: true });
  const choose = (letter) => {
    chosen = letter;
    submit.disabled = false;
    showChoice(letter);
    viewer.mark({ chosen, pick: choose });
  };
  draw([
    wording(item),
    optionList(item, { choose }),
    el("h3", {}, "Note"),
    note,
  ], [submit, judging(button("No one right option", "?", () => send(null))), button("Note", "/", () => note.focus(), "small")]);
  viewer.mark({ pick: choose });
}

refresh();

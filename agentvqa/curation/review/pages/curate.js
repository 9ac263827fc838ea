// Stage 4: keep, repair or reject each item.

import { button, byId, call, draw, el, fill, heading, judging, letterOf, memory, noteField, present } from "/shell.js";
import { viewer } from "/viewer.js";
import { callout, optionList, table, wording } from "/words.js";

const POINT = /\[\s*(-?\d+(?:\.\d+)?)\s*,\s*(-?\d+(?:\.\d+)?)\s*\]/g;
const MAX_OPTIONS = 26;
const STATUSES = {
  kept: ["good", "Kept.", "It waits to be verified."],
  verified: ["good", "Verified.", "A repair sends it round again."],
  disputed: ["bad", "Disputed.", "Repair it, reject it, or keep it to be verified again."],
  rejected: ["bad", "Rejected.", "Keep or repair it to bring it back."],
};

let view;
let queue = "undecided";
// The items that were on the screen before this one, so that a slip can be put right.
const trail = [];

const pointsIn = (text) => [...text.matchAll(POINT)].map(([, x, y]) => [Number(x), Number(y)]);
const unsavedKey = () => `repair ${view.id}`;
const open = (id, step = 0) => call("item", { id, step, queue }, arrive);
const refresh = () => open(view.id);

function decide(action, more = {}) {
  const { id, content, turn } = view;
  call("decide", { id, content, turn, queue, action, ...more }, (next) => {
    memory.set(unsavedKey(), null);
    return arrive(next);
  }, refresh);
}

function arrive(next, isBack = false) {
  if (view?.id && view.id !== next.id && !isBack) trail.push(view.id);
  view = next;
  history.replaceState(null, "", view.id ? `#${encodeURIComponent(view.id)}` : "/");
  if (!view.item) return empty();
  return present(viewer.show(view.item), () => {
    head();
    const unsaved = memory.get(unsavedKey());
    if (unsaved) repair(unsaved);
    else judge();
  });
}

function head() {
  const { open: undecided = 0, disputed = 0, kept = 0, verified = 0, rejected = 0 } = view.counts;
  const counts = `${undecided} undecided, ${disputed} disputed, ${kept + verified} kept (${verified} verified), ${rejected} rejected`;
  heading("Curate", counts, kept + verified + rejected, view.total);
  const nextQueue = () => {
    const following = view.queues[(view.queues.indexOf(queue) + 1) % view.queues.length];
    call("item", { queue: following }, (next) => {
      queue = following;
      return arrive(next);
    });
  };
  const count = view.place ? `${view.place} of ${view.queued}` : view.queued;
  fill(byId("aside"), button(`Showing: ${queue} (${count})`, "F", nextQueue, "small"));
}

function backButton(style) {
  const back = () => call("item", { id: trail.at(-1), queue }, (next) => {
    trail.pop();
    return arrive(next, true);
  });
  return Object.assign(button("Back", "←", back, style), { disabled: !trail.length });
}

function empty() {
  viewer.hide();
  return present(true, () => {
    head();
    draw([
      el("h2", {}, view.queued ? "End of the list" : `No item is ${queue}`),
      view.queued > 0 && el("p", {}, `Items in it: ${view.queued}.`),
      queue === "undecided" && el("p", {}, "Kept items go on to agentvqa build verify, and come back here if an answer differs."),
    ], [button(view.queued ? "Start again" : "Look again", "Enter", () => open(null)), backButton("")]);
  });
}

function story({ action, by, reason, letter, note }) {
  const what = {
    keep: "kept it",
    repair: "repaired it",
    reject: `rejected it: ${view.reasons[reason]}`,
    answer: letter ? `answered ${letter}` : "found no one right option",
  }[action];
  return el("div.soft.text", {}, `${by} ${what}.`, note && ` “${note}”`);
}

function about() {
  const { item, flags, opinions, decisions, status } = view;
  const verifier = status === "disputed" ? decisions.at(-1) : null;
  const twinOf = (flag) => flag.twin && button("Open it", "T", () => open(flag.twin), "small");
  const choice = (letter) => letter ?? "none";
  return [
    view.trouble && callout("bad", "The media do not open.", view.trouble),
    STATUSES[status] && callout(...STATUSES[status], verifier && story(verifier)),
    status === "open" && decisions.length > 0 && callout("plain", "Repaired.", "Keep it if it is right now."),
    flags.map((flag) => callout("", `${flag.name[0].toUpperCase()}${flag.name.slice(1)}.`, flag.evidence, twinOf(flag))),
    wording(item),
    optionList(item, { right: view.answer, given: verifier?.letter, remarks: { [view.answer]: "right" } }),
    view.acceptable.length > 0 && [el("h3", {}, "Also acceptable"), el("p.text", {}, view.acceptable.join("\n"))],
    opinions.length > 0 && table(
      ["Model", "With media", "Blind, by order"],
      opinions.map(({ model, seeing, blind }) => [model, choice(seeing), blind.map((letter) => letter ?? "–").join("\u00a0")]),
    ),
    decisions.length > 0 && [el("h3", {}, "Decisions"), decisions.map(story)],
    el("h3", {}, `Item ${view.number} of ${view.total}`),
    el("p.soft", {}, [view.id, ...view.facts].filter(Boolean).join(" · ")),
  ];
}

function judge() {
  draw(about(), [
    Object.assign(judging(button("Keep", "K", () => decide("keep"), "primary")), { disabled: Boolean(view.trouble) }),
    button("Repair", "E", () => repair(fieldsOf(view))),
    button("Reject", "R", reject),
    el("div.row", {}, backButton("small"), button("Skip", "→", () => open(view.id, 1), "small")),
  ]);
  const move = (...change) => repair(moved(fieldsOf(view), ...change), false);
  viewer.mark({ right: view.answer, move });
}

function reject() {
  const note = noteField("A note, if you like (Esc to leave it)");
  const reasons = Object.entries(view.reasons).map(([reason, words], index) =>
    button(words, String(index + 1), () => decide("reject", { reason, note: note.value }), "small"));
  fill(byId("actions"), note, reasons, el(
    "div.row", {}, button("Note", "/", () => note.focus(), "small"), button("Cancel", "Esc", judge, "small"),
  ));
}

// `basis` is the content that the repair began from.
function fieldsOf({ item: { question, goal, history, options }, answer, content }) {
  return { question, goal, history, options: [...options], answer, basis: content };
}

function moved(fields, option, number, [x, y]) {
  let seen = 0;
  fields.options[option] = fields.options[option].replace(POINT, (text) => (seen++ === number ? `[${x}, ${y}]` : text));
  return fields;
}

// `fields` change in place as the person types, and outlive a reload until they are saved.
function repair(fields, takesFocus = true) {
  const changed = () => {
    memory.set(unsavedKey(), fields);
    const move = (...change) => repair(moved(fields, ...change), false);
    viewer.mark({ points: view.has_points ? fields.options.map(pointsIn) : [], right: fields.answer, move });
  };
  const area = (label, holder, key) => el("textarea", {
    value: holder[key], rows: 1, ariaLabel: label,
    oninput: (event) => changed((holder[key] = event.target.value)),
  });
  const text = (label, key) => [el("h3", {}, label), area(label, fields, key)];
  const remove = (index) => {
    const right = fields.answer.charCodeAt(0) - 65;
    fields.options.splice(index, 1);
    if (right >= index) fields.answer = right === index ? "" : letterOf(right - 1);
    repair(fields);
  };
  const rows = fields.options.map((_, index) => {
    const letter = letterOf(index);
    const removal = Object.assign(button("×", "", () => remove(index), "small"), { ariaLabel: `Remove ${letter}` });
    return el("div.line", {}, el("span.letter", {}, letter), area(`Option ${letter}`, fields.options, index), removal);
  });
  const answer = el(
    "select",
    { ariaLabel: "Right option", onchange: () => changed((fields.answer = answer.value)) },
    fields.options.map((_, index) => el("option", {}, letterOf(index))),
  );
  answer.value = fields.answer;
  const add = () => {
    fields.options.push("");
    repair(fields, false);
    [...document.querySelectorAll("textarea")].at(-1).focus();
  };
  const cancel = () => {
    memory.set(unsavedKey(), null);
    judge();
  };
  draw([
    fields.basis !== view.content && [
      callout("bad", "The item has changed.", "It stands as follows, and what you typed is below it."),
      wording(view.item),
      optionList(view.item, { right: view.answer }),
    ],
    text("Goal", "goal"), text("Actions so far", "history"), text("Question", "question"),
    el("h3", {}, "Right option"), answer,
    el("h3", {}, "Options"),
    rows,
    el("p", {}, fields.options.length < MAX_OPTIONS && button("Add an option", "", add, "small")),
    view.has_points && el("p.soft", {}, "Drag a point, or change its numbers."),
  ], [button("Save the repair", "Ctrl+Enter", () => decide("repair", fields), "primary"), button("Cancel", "Esc", cancel)]);
  changed();
  if (takesFocus && fields.basis === view.content) {
    const question = document.querySelector("[aria-label=Question]");
    question.focus();
    question.setSelectionRange(question.value.length, question.value.length);
  }
}

open(decodeURIComponent(location.hash.slice(1)) || null);

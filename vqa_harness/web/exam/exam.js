// The exam: one item at a time against a clock, then the score and the solutions.

import { button, byId, call, draw, el, heading, judging, memory, present, watchServer } from "/shell.js";
import { viewer } from "/viewer.js";
import { callout, optionList, showChoice, table, wording } from "/words.js";

const TICK_MS = 250;
// A longer gap between two ticks means that the computer slept.
const MAX_TICK_MS = 5000;
// A longer answer is repeated in full under its box.
const MAX_SHORT_ANSWER_CHARS = 14;

const percent = (share) => (share === null ? "none" : `${(100 * share).toFixed(1)}%`);
const minutes = (seconds) => `${Math.floor(seconds / 60)}:${String(Math.floor(seconds % 60)).padStart(2, "0")}`;

let state;
// What is typed for the item on the screen, and for how long that item has been in view.
let work = null;
let lastTick = null;
let isTimed = false;
let isServed = true;

function tick() {
  const now = performance.now();
  if (lastTick !== null && now - lastTick < MAX_TICK_MS) work.milliseconds += Math.round(now - lastTick);
  lastTick = isTimed && isServed && !document.hidden ? now : null;
  if (!work) return;
  memory.set(state.ticket, work);
  byId("aside").textContent = minutes(work.milliseconds / 1000);
}

function setTimed(isOn) {
  isTimed = isOn;
  tick();
}

function leaveItem() {
  setTimed(false);
  work = null;
  byId("aside").textContent = "";
}

const refresh = () => call("state", {}, arrive);

function arrive(next, isOpening = false) {
  leaveItem();
  if (state?.ticket && state.ticket !== next.ticket) memory.set(state.ticket, null);
  state = next;
  if (state.results) return results();
  if (isOpening && state.is_new && !memory.get(state.ticket)) return welcome();
  return ask();
}

function head(status) {
  heading(`${state.title}: ${state.name}`, status, state.done, state.total);
}

function welcome() {
  head("");
  viewer.hide();
  draw([
    el("h2", {}, `${state.total} ${state.total === 1 ? "item" : "items"}, at your own pace`),
    el("p.soft", {}, `These are ${state.items}.`),
    el("p", {}, "Look for as long as you need, and zoom in. An answer is final once you submit it."),
    state.is_practice && el("p", {}, "Each kind of puzzle begins with a practice item, which is not scored."),
    el("p", {}, "The clock runs only while an item is in view. You can close this page and come back. Your score and the solutions come at the end."),
  ], button("Start", "Enter", ask, "primary"));
}

function pause() {
  leaveItem();
  viewer.hide();
  draw(el("h2", {}, "Paused"), button("Go on", "Enter", refresh, "primary"));
}

function ask() {
  work = memory.get(state.ticket) ?? { answer: "", milliseconds: 0 };
  present(viewer.show(state.item), (isLoaded) => {
    drawQuestion();
    setTimed(isLoaded);
  });
}

function drawQuestion() {
  const { item } = state;
  head(state.is_practice ? "Practice" : `Item ${state.done + 1} of ${state.total}`);
  const submit = judging(button("Submit", "Enter", () => send(work.answer), "primary"));
  const echo = el("p.text");
  const enter = (answer) => {
    work.answer = answer;
    submit.disabled = !answer.trim();
    echo.textContent = answer.length > MAX_SHORT_ANSWER_CHARS ? spelledOut(answer) : "";
    showChoice(answer);
    viewer.mark({ chosen: answer, pick: enter });
    tick();
  };
  const box = item.options.length ? null : answerBox(enter);
  draw([
    state.is_practice && callout("plain", "Practice.", "A new kind of puzzle. This one is not scored."),
    wording(item),
    box ? [el("h3", {}, "Your answer"), box, echo] : optionList(item, { choose: enter }),
    el("h3"),
    el("p.soft", {}, state.hint),
  ], [submit, judging(button("I cannot tell", "", () => send(null))), button("Pause", "Esc", pause)]);
  enter(work.answer);
  box?.focus({ preventScroll: true });
}

function spelledOut(answer) {
  const isWalk = state.answer_type === "sequence";
  const parts = answer.toUpperCase().match(isWalk ? /[A-Z]/g : /\d+/g) ?? [];
  return `${parts.length} ${isWalk ? "letters" : "numbers"}: ${parts.join(", ")}`;
}

// Nothing that is typed is dropped, as that could join two numbers into a third.
function answerBox(enter) {
  const type = state.answer_type;
  const box = el("input.answer", {
    type: "text", value: work.answer, autocomplete: "off", spellcheck: false, ariaLabel: "Your answer",
    inputMode: type === "integer" ? "numeric" : "text",
  });
  box.oninput = (event) => {
    if (type === "letter" && /^[a-z]$/i.test(event.data ?? "")) box.value = event.data;
    enter(box.value);
  };
  return box;
}

// The key "-" zooms out. It is typed too, once it turns out to stand between two digits or letters.
let lastKey = "";
document.addEventListener("keydown", ({ key }) => {
  const box = document.querySelector("input.answer");
  const at = box?.selectionStart;
  if (box && lastKey === "-" && /^\w\w$/.test(box.value[at - 1] + key)) box.setRangeText("-", at, at, "end");
  if (key !== "Shift") lastKey = key;
});

function send(answer) {
  tick();
  const body = { ticket: state.ticket, answer, milliseconds: work.milliseconds };
  call("answer", body, (reply) => (reply.solution ? practised(reply.solution) : arrive(reply)), refresh);
}

function solved(solution, actions, ...more) {
  const { item, right, given, correct } = solution;
  const yours = given === null ? "You gave no answer." : `You answered ${given}.`;
  draw([
    correct ? callout("good", "Right.", `The answer is ${right}.`) : callout("bad", `The answer is ${right}.`, yours),
    wording(item),
    optionList(item, { right, given }),
    more,
  ], actions);
  viewer.mark({ right });
}

function practised(solution) {
  leaveItem();
  const goOn = () => call("go_on", { ticket: state.ticket }, arrive, refresh);
  present(viewer.show(solution.item), () => solved(solution, button("Go on", "Enter", goOn, "primary")));
}

function review(number) {
  const count = state.results.correct.length;
  const step = (label, key, to) => Object.assign(button(label, key, () => review(to)), { disabled: to < 0 || to >= count });
  call("solution", { number }, (solution) => {
    head(`Solution ${number + 1} of ${count}`);
    viewer.show(solution.item);
    solved(
      solution,
      [step("Previous", "←", number - 1), step("Next", "→", number + 1), button("Score", "Esc", results)],
      el("h3"),
      el("p.soft", {}, `${solution.id}, ${solution.seconds.toFixed(1)} s`),
    );
  }, refresh);
}

function results() {
  const { score, ci_low, ci_high, n, chance, seconds, skipped, breakdown, groups, correct } = state.results;
  head("Finished");
  viewer.hide();
  const tiles = correct.map((isRight, number) =>
    button(`${number + 1} ${isRight ? "✓" : "✗"}`, "", () => review(number), `small.${isRight ? "good" : "bad"}`));
  const rows = Object.entries(groups).map(([name, group]) =>
    [name.replaceAll("_", " "), percent(group.score), `${percent(group.ci_low)} to ${percent(group.ci_high)}`, group.n]);
  draw([
    el("p.score", {}, percent(score)),
    el("p", {}, `${correct.filter(Boolean).length} of ${n} right (95% interval ${percent(ci_low)} to ${percent(ci_high)}). Guessing gets ${percent(chance)}.`),
    el("p.soft", {}, `These are ${state.items}.`, n > 0 && ` You took ${minutes(seconds)}, or ${(seconds / n).toFixed(1)} s an item.`),
    skipped > 0 && callout("", "Incomplete.", `Malformed items skipped: ${skipped}.`),
    rows.length > 1 && table([breakdown, "score", "95% interval", "n"], rows),
    el("h3", {}, "Your answers"),
    el("div.tiles", {}, tiles),
  ], n > 0 && button("See the solutions", "→", () => review(0), "primary"));
}

setInterval(tick, TICK_MS);
document.addEventListener("visibilitychange", tick);
draw(el("p.soft.waiting", {}, "Preparing the first item. A large generated picture can take a minute."), []);
call("state", {}, (first) => {
  watchServer((isUp) => {
    isServed = isUp;
    tick();
  });
  arrive(first, true);
});

// The replay of a conversation with tools, or of an episode: its steps, and the picture of each.
"use strict";

const stepText = (step) => [step.action, step.said, step.fault].filter(Boolean).join("\n");

// Boxes and points are in shares of the picture. An episode's boxes are what was right.
function stepMarks(step, number, isNow, isEpisode, [width, height]) {
  const unit = Math.max(width, height) / 45;
  const points = (step.points ?? []).map(([x, y]) => [x * width, y * height]);
  const boxes = (step.boxes ?? []).map(([x, y, right, bottom]) => ({ x: x * width, y: y * height, width: (right - x) * width, height: (bottom - y) * height }));
  return svg("g", { class: `look ${isNow ? "now" : ""} ${step.fault ? "fault" : ""}` },
    boxes.map((box) => svg("rect", box)),
    !isEpisode && boxes.map(({ x, y }) => svg("text", { x: 3, y: 11, transform: `translate(${x} ${y}) scale(${unit / 8})` }, String(number))),
    step.action !== "mark" && points.length > 1 && svg("polyline", { points: points.join(" ") }),
    step.action !== "line" && points.map(([cx, cy]) => svg("circle", { cx, cy, r: unit / (isEpisode ? 1 : 3) })));
}

async function showStep(item, reply, at, side, solved = false) {
  const [step, isEpisode] = [reply.steps[at], !item.size[0]];
  const [plain, solution] = ["picture", "solution"].map((kind) => item.full[kind] ?? item[kind]);
  const isOwn = step.view === undefined;
  const source = isOwn ? (solved ? solution : plain ?? solution) : item.views[step.view];
  let shown = html("span", { class: "picture" }, "The page has no room for this step's picture. The run folder holds it.");
  const turn = side.turn = {};
  if (source) {
    const probe = html("img", { src: source });
    await probe.decode().catch(() => {});
    const size = [probe.naturalWidth, probe.naturalHeight];
    const marks = reply.steps.map((each, n) => each.view === step.view && n !== at && stepMarks(each, n + 1, false, isEpisode, size));
    shown = svg("svg", { class: "picture", viewBox: `0 0 ${size.join(" ")}`, role: "img", "aria-label": `Step ${at + 1} of ${item.id}` },
      svg("image", { href: source, width: size[0], height: size[1] }), marks, stepMarks(step, at + 1, true, isEpisode, size));
  }
  if (side.turn !== turn) return;
  const other = button(solved ? "Hide the solution" : "Show the solution", async () => {
    await showStep(item, reply, at, side, !solved);
    side.querySelector("button").focus();
  });
  side.replaceChildren(...[
    shown,
    isOwn && plain && solution && other,
    isOwn && (item.box || item.points.length > 0) && button("Show the target", side.showItem),
    html("span", { class: "note" }, `Step ${at + 1} of ${reply.steps.length + (reply.more_steps ?? 0)}. ↑ and ↓ move through the steps.`),
  ].filter(Boolean));
}

// One stop for Tab, and the arrow keys within it. It starts on an episode's first error.
function stepList(item, reply, side) {
  const firstError = item.size[0] ? -1 : reply.steps.findIndex((step) => step.fault);
  const buttons = reply.steps.map((step, at) => {
    const node = button([
      html("b", {}, `${at + 1}. ${step.action}`),
      at === firstError && html("b", { class: "wrong" }, " ← first error"),
      step.fault && html("span", { class: "wrong" }, step.fault),
      step.said && step.said !== step.action && html("span", {}, step.said),
    ], () => node.focus(), { tabindex: at === Math.max(firstError, 0) ? 0 : -1 });
    node.addEventListener("focus", () => {
      document.querySelector(".steps [aria-current]")?.removeAttribute("aria-current");
      buttons.forEach((each) => each.setAttribute("tabindex", each === node ? 0 : -1));
      node.setAttribute("aria-current", "step");
      showStep(item, reply, at, side);
    });
    node.addEventListener("keydown", (event) => {
      const to = { ArrowUp: at - 1, ArrowDown: at + 1, Home: 0, End: buttons.length - 1 }[event.key];
      if (to !== undefined) event.preventDefault();
      buttons[to]?.focus();
    });
    return node;
  });
  return html("div", {},
    reply.goal && html("p", {}, "Goal: ", html("b", {}, reply.goal)),
    html("ol", { class: "steps", "aria-label": "Replay" }, buttons.map((node) => html("li", {}, node))),
    reply.more_steps && html("p", { class: "note" }, `The run folder holds ${reply.more_steps} more steps.`));
}

// Browsing the items. Text from items and replies only ever becomes text nodes.

const PAGE_SIZE = 24;
const SHORT_READING = 5;
// Where a letter may stand, nearest first, and the room that it needs: both in its own radii.
const OFFSETS = [2.1, 3.4, 5].flatMap((far) => [1, 3, 5, 7, 0, 2, 4, 6].map((turn) => [Math.cos, Math.sin].map((part) => far * part(turn * Math.PI / 4))));
const CLEAR = 1.15;
const SVG = "http://www.w3.org/2000/svg";
const OUTCOMES = { right: "Right", wrong: "Wrong", unreadable: "No readable answer", failed: "Failed request" };
const SEARCHED = ["reply", "reasoning", "error", "notes", "reason", "goal"];
const byId = (id) => document.getElementById(id);
const setup = JSON.parse(byId("setup").textContent);
const items = Array.from(document.querySelectorAll("script.item"), (node) => JSON.parse(node.textContent));
const filters = {};
let matching = items;
let opened = 0;

function fill(node, attributes, children) {
  for (const [name, value] of Object.entries(attributes)) node.setAttribute(name, value);
  node.append(...children.flat().filter(Boolean));
  return node;
}
const html = (tag, attributes, ...children) => fill(document.createElement(tag), attributes, children);
const svg = (tag, attributes, ...children) => fill(document.createElementNS(SVG, tag), attributes, children);
const letter = (index) => String.fromCharCode(65 + index);
const spaced = (name) => String(name).replaceAll("_", " ");
const distinct = (values) => [...new Set(values)].filter((value) => value !== undefined);
const total = (counts) => Object.values(counts).reduce((sum, count) => sum + count, 0);

function button(text, action, attributes = {}) {
  const node = html("button", attributes, text);
  node.addEventListener("click", action);
  return node;
}

function runName(run) {
  const [label, colour] = setup.runs[run];
  return html("span", {}, html("i", { class: `dot c${colour}` }), label);
}

// Pictures

// Each letter stands beside its point, where it is furthest from every other point and letter.
function placed(pins, [width, height], radius) {
  const taken = pins.map(({ point }) => [...point, 0.4]);
  return pins.map((each) => {
    const [x, y] = each.point;
    const room = ([across, down]) => {
      const [left, top] = [x + across * radius, y + down * radius];
      const gaps = taken.map(([a, b, size]) => Math.hypot(a - left, b - top) / radius - size);
      return Math.min(CLEAR, ...gaps, ...[left, top, width - left, height - top].map((edge) => edge / radius + 0.2));
    };
    const offset = OFFSETS.reduce((best, other) => (room(other) > room(best) ? other : best));
    taken.push([x + offset[0] * radius, y + offset[1] * radius, 1]);
    return { ...each, offset };
  });
}

function pin({ point: [x, y], offset: [across, down], text, kind }, radius) {
  return svg("g", { class: `pin ${kind}`, transform: `translate(${x} ${y}) scale(${radius})` },
    svg("line", { x2: across, y2: down }),
    svg("circle", { r: 0.32 }),
    svg("circle", { class: "letter", cx: across, cy: down, r: 1 }),
    svg("text", { x: across, y: down + 0.45 }, text));
}

function overlay(item, replies, radius) {
  const [marks, pins] = [[], []];
  if (item.box) {
    const [x, y, right, bottom] = item.box;
    const box = { x, y, width: right - x, height: bottom - y };
    if (item.mask) marks.push(svg("image", { ...box, class: "mask", href: item.mask, preserveAspectRatio: "none" }));
    else marks.push(svg("rect", { ...box, class: "target" }));
  }
  item.points.forEach((points, index) => {
    const picked = replies.some((reply) => reply.option === index);
    const kind = letter(index) === item.answer ? "right" : picked ? "wrong" : "";
    pins.push(...points.map((point) => ({ point, text: letter(index), kind })));
  });
  for (const reply of replies.filter((each) => each.point)) {
    pins.push({ point: reply.point, text: reply.outcome === "right" ? "✓" : "×", kind: reply.outcome });
  }
  return [...marks, ...placed(pins, item.size, radius).map((each) => pin(each, radius))];
}

function picture(item, source, replies, pinShare) {
  if (!source) return html("span", { class: "picture" }, "No picture");
  const [width, height] = item.size;
  const marks = width ? overlay(item, replies, Math.max(width, 1.4 * height) * pinShare) : [];
  if (!marks.length) {
    return html("img", { class: "picture", src: source, alt: `The picture of ${item.id}` });
  }
  return svg("svg", { class: "picture", viewBox: `0 0 ${width} ${height}`, role: "img", "aria-label": `The picture of ${item.id}` },
    svg("image", { href: source, width, height, preserveAspectRatio: "none" }), marks);
}

// One item

function replyBlock(item, reply, side) {
  const facts = [
    reply.repeat && `repeat ${reply.repeat + 1}`,
    reply.rotation && `options rotated by ${reply.rotation}`,
    reply.rotation && reply.option !== undefined && `so its ${reply.reading} is ${letter(reply.option)} above`,
    reply.status,
    reply.seconds >= 0.05 && (reply.seconds > 90 ? `${(reply.seconds / 60).toFixed(1)} min` : `${reply.seconds.toFixed(1)} s`),
    reply.cost && `$${reply.cost}`,
    reply.notes,
    reply.workspace && `transcript and files in ${reply.workspace}`,
  ].filter(Boolean);
  const read = reply.reading === undefined ? "Nothing was read" : `Read as ${reply.reading}`;
  const prompt = item.prompts[reply.prompt] ?? "The page has no room for this prompt. The run folder holds it.";
  const folded = (title, text, isOpen) => text && html("details", isOpen ? { open: "" } : {}, html("summary", {}, title), html("pre", {}, text));
  return html("div", { class: "reply" },
    html("div", { class: "result" }, runName(reply.run), html("b", { class: reply.outcome }, OUTCOMES[reply.outcome])),
    reply.steps && stepList(item, reply, side),
    html("pre", { class: "raw" }, reply.error ?? reply.reply),
    reply.rule && html("p", {}, `${read}: ${reply.rule}.`),
    reply.kind && html("p", {}, html("b", {}, spaced(reply.kind)), ` (model-labelled by ${reply.labeller}): ${reply.reason}`),
    facts.length > 0 && html("p", { class: "note" }, facts.join(" · ")),
    folded("Reasoning", reply.reasoning),
    // The first prompt is open if it holds more than the question, such as the goal of an episode.
    folded("Prompt", prompt, reply === item.replies[0] && prompt !== item.question));
}

function pictureSide(item) {
  const [plain, solved] = ["picture", "solution"].map((kind) => item.full[kind] ?? item[kind]);
  const side = html("div", { class: item.replies.some((reply) => reply.steps) ? "stage" : "" });
  const letters = button("Hide the letters", () => {
    letters.textContent = side.classList.toggle("plain") ? "Show the letters" : "Hide the letters";
  });
  const show = (source) => side.replaceChildren(...[
    picture(item, source, item.replies, 0.017),
    plain && solved && button(source === solved ? "Hide the solution" : "Show the solution", () => show(source === solved ? plain : solved)),
    (item.points.flat().length > 0 || item.replies.some((reply) => reply.point)) && letters,
    (item.box || item.points.length > 0) && html("p", { class: "note" }, "Green is right, and red is a wrong pick. Each small dot is the point itself."),
    item.full.picture && html("p", {}, html("a", { href: source, target: "_blank" }, "Open at full size")),
  ].filter(Boolean));
  side.showItem = () => show(solved ?? plain);
  side.showItem();
  return side;
}

function open(index) {
  const item = matching[index];
  if (!item) return;
  opened = index;
  const detail = byId("detail");
  const step = (text, title, by) => button(text, () => open(index + by), { "aria-label": title, ...(matching[index + by] ? {} : { disabled: "" }) });
  const replies = Object.values(item.results).reduce((sum, counts) => sum + total(counts), 0);
  const close = button("Close", () => detail.close());
  const side = pictureSide(item);
  detail.replaceChildren(
    html("div", { class: "toolbar" }, html("h3", {}, item.id), step("←", "Previous item", -1), step("→", "Next item", 1), close),
    html("div", { class: "sides" }, side, html("div", {},
      html("p", { class: "note" }, [`${item.origin} item`, ...setup.groups.map((key, at) => key in item.groups && `${setup.titles[at].toLowerCase()} ${spaced(item.groups[key])}`)].filter(Boolean).join(" · ")),
      html("p", {}, item.question),
      html("ol", {}, item.options.map((option, at) => html("li", { class: letter(at) === item.answer ? "right" : "" }, option))),
      html("p", {}, "Right answer: ", html("b", {}, item.answer)),
      item.replies.map((reply) => replyBlock(item, reply, side)),
      replies > item.replies.length && html("p", { class: "note" }, `The run folders hold ${replies - item.replies.length} more replies to this item.`))));
  detail.querySelector(".steps [tabindex='0']")?.dispatchEvent(new Event("focus"));
  if (!detail.open) {
    // An open item is a step in the history, so that Back closes it and stays on the page.
    if (!history.state) history.pushState("item", "");
    detail.showModal();
  }
  close.focus();
}

// The list

const isChosen = (run) => !filters.run?.value || filters.run.value === String(run);

function result(item, run, counts) {
  const [only, ...others] = Object.keys(counts);
  let [kind, text] = [others.length ? "mixed" : only, OUTCOMES[only]];
  const tried = total(counts) - (counts.failed ?? 0);
  const { reading } = item.replies.find((reply) => String(reply.run) === run);
  if (tried && total(counts) > 1) text = `${counts.right ?? 0} of ${tried} right`;
  else if (only === "wrong" && reading.length <= SHORT_READING) text = `Wrong: ${reading}`;
  return html("span", { class: "result" }, setup.runs.length > 1 ? runName(run) : html("span", {}, `Answer: ${item.answer}`), html("b", { class: kind }, text));
}

function card(item, index) {
  const replies = item.replies.filter((reply) => isChosen(reply.run));
  return button([
    picture(item, item.solution ?? item.picture ?? item.views[0], replies, 0.03),
    html("b", {}, item.id),
    html("span", { class: "question" }, item.question),
    ...Object.entries(item.results).filter(([run]) => isChosen(run)).map(([run, counts]) => result(item, run, counts)),
  ], () => open(index), { class: "card" });
}

function matches(item) {
  const wanted = (name) => filters[name]?.value;
  const results = Object.entries(item.results).filter(([run]) => isChosen(run)).map(([, counts]) => counts);
  const replies = item.replies.filter((reply) => isChosen(reply.run));
  const has = (outcome) => results.some((counts) => counts[outcome]);
  const missed = has("wrong") || has("unreadable");
  const outcomes = { right: has("right") && !missed, wrong: missed, mixed: has("right") && missed, never: missed && !has("right") };
  const words = wanted("text").trim().toLowerCase();
  const texts = () => [item.id, item.question, ...item.options, ...item.prompts, ...replies.flatMap((reply) => [...SEARCHED.map((name) => reply[name] ?? ""), ...(reply.steps ?? []).map(stepText)])];
  const share = (name) => {
    const counts = item.results[wanted(name)] ?? {};
    return (counts.right ?? 0) / (total(counts) - (counts.failed ?? 0));
  };
  return (!wanted("run") || results.length > 0)
    && setup.groups.every((key) => !wanted(key) || item.groups[key] === wanted(key))
    && (!wanted("origin") || item.origin === wanted("origin"))
    && (!wanted("outcome") || (outcomes[wanted("outcome")] ?? has(wanted("outcome"))))
    && (!wanted("right_in") || share("right_in") > 0.5)
    && (!wanted("wrong_in") || share("wrong_in") <= 0.5)
    && (!wanted("kind") || replies.some((reply) => reply.kind === wanted("kind")))
    && (!words || texts().some((text) => text.toLowerCase().includes(words)));
}

function showMore() {
  const start = byId("cards").childElementCount;
  byId("cards").append(...matching.slice(start, start + PAGE_SIZE).map((item, at) => card(item, start + at)));
  byId("more").hidden = start + PAGE_SIZE >= matching.length;
}

function refresh() {
  matching = items.filter(matches);
  byId("count").textContent = `${matching.length.toLocaleString("en")} of ${items.length.toLocaleString("en")} items`;
  byId("cards").replaceChildren();
  showMore();
}

function addFilter(name, title, control) {
  filters[name] = control;
  control.name = name;
  control.addEventListener("input", refresh);
  byId("filters").append(html("label", {}, title, control));
}

function addChoice(name, title, choices, fewest = 2) {
  if (choices.length < fewest) return;
  const options = [["", "All"], ...choices].map(([value, text]) => html("option", { value }, text));
  addFilter(name, title, html("select", {}, options));
}

const named = (values) => distinct(values).map((value) => [value, spaced(value)]);
const several = items.some((item) => item.replies.length > 1);
const runs = setup.runs.map(([label], run) => [run, label]);
addChoice("run", "Run", runs);
addChoice("right_in", "Right in", runs);
addChoice("wrong_in", "Wrong in", runs);
addChoice("outcome", "Outcome", [
  ...(several
    ? [["right", "Always right"], ["wrong", "Wrong at least once"], ["mixed", "Both right and wrong"], ["never", "Never right"]]
    : [["right", OUTCOMES.right], ["wrong", OUTCOMES.wrong]]),
  ["unreadable", OUTCOMES.unreadable],
  ["failed", OUTCOMES.failed],
]);
addChoice("origin", "Origin", named(items.map((item) => item.origin)));
setup.groups.forEach((key, at) => addChoice(key, setup.titles[at], named(items.map((item) => item.groups[key]))));
addChoice("kind", "Error kind", named(items.flatMap((item) => item.replies.map((reply) => reply.kind))), 1);
addFilter("text", "Search", html("input", { type: "search", placeholder: "Id, prompt, reply, error" }));
byId("more").addEventListener("click", showMore);
byId("detail").addEventListener("keydown", (event) => {
  const by = { ArrowLeft: -1, ArrowRight: 1 }[event.key];
  if (by) open(opened + by);
});
byId("detail").addEventListener("close", () => history.state && !byId("detail").open && history.back());
addEventListener("popstate", () => (history.state ? open(opened) : byId("detail").close()));
history.replaceState(null, "");
refresh();

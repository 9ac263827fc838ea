// What every page does alike: building elements, keys, and calls to the server.

// How long a new item's media are on the screen before its words and buttons.
const FIRST_LOOK_MS = 350;
const HEARTBEAT_MS = 750;
const HEARTBEAT_TIMEOUT_MS = 5000;
const IDENTITY = "X-Site-Identity";
const NO_SERVER = "The server does not answer. Start it again with the same command, and try again.";

export const byId = (id) => document.getElementById(id);
export const letterOf = (index) => String.fromCharCode(65 + index);

const given = (children) => children.flat(Infinity).filter((child) => child || child === 0);

// Children that are strings become text nodes, so no one's text is ever read as markup.
export function el(tag, properties, ...children) {
  const [name, ...classes] = tag.split(".");
  const element = Object.assign(document.createElement(name), properties);
  element.classList.add(...classes.filter(Boolean));
  element.append(...given(children));
  return element;
}

export function fill(element, ...children) {
  element.replaceChildren(...given(children));
}

// `key` is as a person reads it, such as "K", "→" or "Ctrl+Enter", and presses the button.
export function button(label, key, onclick, style = "") {
  const element = el(`button.${style}`, { type: "button", onclick }, label, key && el("kbd", {}, key));
  if (key) element.dataset.key = key;
  return element;
}

// A button that records a judgement of the item, and so is dead if its media did not load.
export const judging = (element) => Object.assign(element, { ariaDisabled: !isShown });

let presented = 0;
let isShown = false;

// Brings up a new item: `loading` resolves to whether its media loaded, and `drawn` draws the rest.
// In between there is nothing to press, so a key struck twice cannot judge an item unseen.
export async function present(loading, drawn) {
  const own = ++presented;
  draw(el("p.soft.waiting", {}, "Loading"), []);
  const isLoaded = await loading;
  await new Promise((resolve) => setTimeout(resolve, FIRST_LOOK_MS));
  if (own !== presented) return;
  drawn((isShown = isLoaded));
  if (!isLoaded) notify("The media did not load. Reload the page.");
}

export function heading(title, status, done, total) {
  document.title = byId("title").textContent = title;
  byId("status").textContent = status;
  Object.assign(byId("progress"), { max: total || 1, value: done });
}

export function draw(panel, actions) {
  notify("");
  fill(byId("panel"), panel);
  fill(byId("actions"), actions);
  byId("panel").scrollTop = 0;
}

export function notify(message) {
  Object.assign(byId("notice"), { textContent: message, hidden: !message });
}

// The server that first answered this tab. Another one on the same port refuses its requests.
let identity = null;

async function send(path, options) {
  const headers = { "Content-Type": "application/json", ...(identity && { [IDENTITY]: identity }) };
  const response = await fetch(path, { headers, ...options });
  identity ??= response.headers.get(IDENTITY);
  return [response, response.status === 204 ? null : await response.json()];
}

// Sends one request at a time. `shown` gets the answer. If the page was out of date, `refresh`
// brings it up to date.
export async function call(action, body, shown, refresh) {
  const { classList } = document.body;
  if (classList.contains("busy")) return;
  classList.add("busy");
  let response, answer;
  try {
    [response, answer] = await send(`/api/${action}`, { method: "POST", body: JSON.stringify(body) });
  } catch {
    return notify(NO_SERVER);
  } finally {
    classList.remove("busy");
  }
  if (response.ok) return shown(answer);
  if (response.status === 409 && refresh) await refresh();
  notify(answer.error);
}

// Tells `changed` whenever this tab's server goes away or comes back.
export async function watchServer(changed) {
  for (let trouble = ""; ;) {
    await new Promise((resolve) => setTimeout(resolve, HEARTBEAT_MS));
    const found = await send("/alive", { signal: AbortSignal.timeout(HEARTBEAT_TIMEOUT_MS) })
      .then(([, answer]) => answer?.error ?? "", () => NO_SERVER);
    if (found === trouble) continue;
    notify((trouble = found));
    changed(!trouble);
  }
}

// What is typed but not yet sent outlives a reload, unless the browser forbids storage.
const unsent = new Map();
export const memory = {
  get(key) {
    try { return JSON.parse(localStorage.getItem(`${identity} ${key}`)); } catch { return unsent.get(key) ?? null; }
  },
  set(key, value) {
    unsent.set(key, value);
    try {
      if (value === null) localStorage.removeItem(`${identity} ${key}`);
      else localStorage.setItem(`${identity} ${key}`, JSON.stringify(value));
    } catch { /* It lasts as long as the page. */ }
  },
};

// A field for a note, which Esc leaves.
export function noteField(placeholder) {
  const field = el("input", { type: "text", placeholder, ariaLabel: "Note" });
  field.addEventListener("keydown", (event) => {
    if (event.key !== "Escape") return;
    field.blur();
    event.stopPropagation();
  });
  return field;
}

const KEY_NAMES = { ArrowLeft: "←", ArrowRight: "→", Escape: "Esc", " ": "Space", "=": "+" };

// An exam's answer box lets the viewer's keys through.
export const isTyping = (event) => event.target.matches("input:not(.answer), textarea, select");

document.addEventListener("keydown", (event) => {
  if (!event.key || event.altKey || event.isComposing || (event.shiftKey && event.key.startsWith("Arrow"))) return;
  const name = KEY_NAMES[event.key] ?? (event.key.length === 1 ? event.key.toUpperCase() : event.key);
  const key = (event.ctrlKey || event.metaKey ? "Ctrl+" : "") + name;
  const leavesField = ["Esc", "Ctrl+Enter"].includes(key) || (key === "Enter" && event.target.matches("input"));
  if (isTyping(event) && !leavesField) return;
  // Enter and Space belong to a button that was reached with Tab.
  const isOwn = event.target.matches("button:not([aria-pressed=true])");
  if (isOwn && ["Enter", "Space"].includes(key)) return;
  const bound = [...document.querySelectorAll("button[data-key]:enabled")];
  const found = bound.find((element) => element.dataset.key === key);
  if (found) {
    event.preventDefault();
    // A key that is held down must not decide item after item.
    if (!event.repeat || found.closest(".toolbar")) found.click();
  } else if (key.length === 1 || ["Space", "Backspace"].includes(key)) {
    document.querySelector("input.answer")?.focus();
  }
});

// A click leaves the keys where they were.
document.addEventListener("mousedown", (event) => {
  if (event.target.closest("button")) event.preventDefault();
});

// The second click of a double click must not press whatever has taken the first one's place.
let firstClicked = null;
document.addEventListener("click", (event) => {
  const pressed = event.target.closest("button");
  if (event.detail === 1) firstClicked = pressed;
  const isStray = event.detail > 1 && pressed && pressed !== firstClicked;
  if (isStray || pressed?.ariaDisabled === "true") event.stopPropagation();
}, { capture: true });
document.addEventListener("dblclick", (event) => firstClicked && event.stopPropagation(), { capture: true });

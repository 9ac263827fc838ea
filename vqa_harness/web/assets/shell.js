// What every page does alike: building elements, keys, and calls to the server.

export const byId = (id) => document.getElementById(id);
export const letterOf = (index) => String.fromCharCode(65 + index);

const present = (children) => children.flat(Infinity).filter((child) => child || child === 0);

// Children that are strings become text nodes, so no one's text is ever read as markup.
export function el(tag, properties, ...children) {
  const [name, ...classes] = tag.split(".");
  const element = Object.assign(document.createElement(name), properties);
  element.classList.add(...classes.filter(Boolean));
  element.append(...present(children));
  return element;
}

export function fill(element, ...children) {
  element.replaceChildren(...present(children));
}

// `key` is as a person reads it, such as "K", "→" or "Ctrl+Enter", and presses the button.
export function button(label, key, onclick, style = "") {
  const element = el(`button.${style}`, { type: "button", onclick }, label, key && el("kbd", {}, key));
  if (key) element.dataset.key = key;
  return element;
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

// Sends one request at a time, so a second key press cannot land on an item not yet seen.
// `shown` gets the answer. If the page was out of date, `refresh` brings it up to date.
export async function call(action, body, shown, refresh) {
  const { classList } = document.body;
  if (classList.contains("busy")) return;
  classList.add("busy");
  let response, answer;
  try {
    response = await fetch(`/api/${action}`, {
      method: "POST",
      headers: { "Content-Type": "application/json" },
      body: JSON.stringify(body),
    });
    answer = await response.json();
  } catch {
    return notify("The server does not answer. Start it again with the same command, and try again.");
  } finally {
    classList.remove("busy");
  }
  if (response.ok) return shown(answer);
  if (response.status === 409 && refresh) await refresh();
  notify(answer.error);
}

// What is typed but not yet sent outlives a reload. A browser may forbid storage.
export const memory = {
  get(key) {
    try { return JSON.parse(localStorage.getItem(key)); } catch { return null; }
  },
  set(key, value) {
    try {
      if (value === null) localStorage.removeItem(key);
      else localStorage.setItem(key, JSON.stringify(value));
    } catch { /* Only the convenience is lost. */ }
  },
};

const KEY_NAMES = { ArrowLeft: "←", ArrowRight: "→", Escape: "Esc", " ": "Space" };

export const isTyping = (event) => event.target.matches("input, textarea, select");

document.addEventListener("keydown", (event) => {
  const isArrow = event.key?.startsWith("Arrow");
  if (!event.key || event.altKey || event.isComposing || (event.shiftKey && isArrow)) return;
  const name = KEY_NAMES[event.key] ?? (event.key.length === 1 ? event.key.toUpperCase() : event.key);
  const key = (event.ctrlKey || event.metaKey ? "Ctrl+" : "") + name;
  const leavesField = ["Esc", "Ctrl+Enter"].includes(key) || (key === "Enter" && event.target.matches("input"));
  if (isTyping(event) && !leavesField) return;
  if (event.target.matches("video") && (isArrow || key === "Space")) return;
  // Enter and Space belong to a button that was reached with Tab.
  const isOwn = event.target.matches("button:not([aria-pressed=true])");
  if (isOwn && ["Enter", "Space"].includes(key)) return;
  const bound = [...document.querySelectorAll("button[data-key]:enabled")];
  const found = bound.find((element) => element.dataset.key === key);
  if (!found) return;
  event.preventDefault();
  // A key that is held down must not decide item after item.
  if (!event.repeat || found.closest(".toolbar")) found.click();
});

// A click leaves the keys where they were.
document.addEventListener("mousedown", (event) => {
  if (event.target.closest("button")) event.preventDefault();
});

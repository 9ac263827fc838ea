// Begins a MiniWoB++ episode. `episodeState` then tells how it stands, and the right actions.
// An expert reads the goal and the page, as a player could. Boxes are in CSS pixels.
([task, seed]) => {
  const all = (selector) => [...document.querySelectorAll(selector)];
  const one = (selector) => document.querySelector(selector);
  const named = (selector, text) => all(selector).filter((e) => e.textContent.trim() === text);
  const clicks = (elements) => elements.map((element) => ({ element }));
  const orSubmit = (actions) => (actions.length ? actions : clicks(all("#subbtn")));

  // Each field that lacks its value is clicked, and typed into once it has the focus.
  const form = (...values) =>
    orSubmit(
      all("#area input").flatMap((element, index) => {
        if (element.value === values[index]) return [];
        return element === document.activeElement ? [{ text: values[index] }] : [{ element }];
      }),
    );
  const ticks = (goal, isWrong) => {
    const wanted = goal.match(/^Select (.*) and click Submit/)[1].split(", ");
    const wrong = (label) => isWrong(label.control.checked, wanted.includes(label.textContent));
    return orSubmit(clicks(all("#area label").filter(wrong)));
  };
  const arithmetic = () => {
    const [a, sign, b] = one("#math-problem").textContent.split(" ");
    return String({ "+": +a + +b, "-": a - b, x: a * b }[sign]);
  };
  const experts = {
    "click-button": (_, [text]) => clicks(named("#area button", text)),
    "click-button-sequence": () =>
      buttonsPushed[0] === "subbtn2" ? [] : clicks(all(buttonsPushed[0] ? "#subbtn2" : "#subbtn")),
    "click-checkboxes": (goal) => ticks(goal, (is, should) => is !== should),
    "click-collapsible-nodelay": () => orSubmit(clicks(all("h3:not(.ui-state-active)"))),
    "click-color": (goal) => clicks(all(`#area [data-color=${goal.split(" ")[3]}]`)),
    "click-dialog-2": (_, [text]) =>
      clicks(text === "x" ? all(".ui-dialog-titlebar button") : named(".ui-dialog button", text)),
    "click-link": (_, [text]) => clicks(named(".alink", text)),
    "click-option": (goal) => ticks(goal, (is, should) => should && !is),
    "click-tab": (goal) => clicks(named("#area a", goal.match(/Tab #\d/)[0])),
    "enter-password": (_, [password]) => form(password, password),
    "enter-text": (_, [text]) => form(text),
    "focus-text-2": (goal) => clicks(all(`#tt${goal.match(/\d/)[0]}`)),
    "login-user": (_, [user, password]) => form(user, password),
    "read-table": () => form(named("td", one("#query .bold").textContent)[0].nextSibling.textContent),
    "simple-arithmetic": () => form(arithmetic()),
  };

  // A click on a pixel reaches whatever touches that pixel.
  const { floor, ceil } = Math;
  const boxesOf = (element) =>
    [element, ...element.children]
      .flatMap((part) => [...part.getClientRects()])
      .map((box) => [floor(box.left), floor(box.top), ceil(box.right), ceil(box.bottom)]);
  const controls = () =>
    all("button, input, label:has(input), a, h3, .alink, #area .color").filter(
      (element) => element.offsetWidth && !element.matches("label input"),
    );
  // Where two controls overlap, the later one is on top.
  const covers = (element) =>
    controls().filter(
      (other) => element.compareDocumentPosition(other) === Node.DOCUMENT_POSITION_FOLLOWING,
    );

  // The page's clock would fail a slow model, and its scoreboard would let the page scroll.
  core.EPISODE_MAX_TIME = 2 ** 31 - 1;
  document.head.appendChild(document.createElement("style")).textContent = `
    #reward-display, #click-canvas { display: none }
    * { caret-color: transparent !important; user-select: none }
    input { user-select: text }`;
  Math.seedrandom(String(seed));
  core.startEpisodeReal();
  core.clearTimer();

  window.episodeState = () => {
    const goal = core.getUtterance();
    const quoted = [...goal.matchAll(/"([^"]*)"/g)].map((match) => match[1]);
    return {
      goal,
      done: WOB_DONE_GLOBAL,
      reward: WOB_RAW_REWARD_GLOBAL,
      elements: controls().map((element) => boxesOf(element)[0]),
      right: (WOB_DONE_GLOBAL ? [] : experts[task](goal, quoted)).map(({ element, text }) =>
        element ? { on: boxesOf(element), off: covers(element).flatMap(boxesOf) } : { text },
      ),
    };
  };
  return episodeState();
}

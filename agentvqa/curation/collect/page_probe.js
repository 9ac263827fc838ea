// What the browser collector asks of a page. It reads, scrolls and sets fields, and fires no event.
() => {
  const CONTROLS = `a[href], button, input, select, textarea, summary, label,
    [onclick]:not(body, :has(a, button, input)),
    [role=button], [role=link], [role=tab], [role=menuitem], [role=checkbox], [role=switch]`;
  const TYPED = ["text", "search", "email", "tel", "url", "number", "password", "textarea"];
  const PRESSED = ["submit", "button", "reset"];
  const HIT_SAMPLES = 1500;
  let elements = [];
  const undo = [];

  const sides = (rect) => [rect.left, rect.top, rect.right, rect.bottom];
  const tidy = (text) => text.replace(/\s+/g, " ").trim();
  const inView = (r) => r.left >= 0 && r.top >= 0 && r.right <= innerWidth && r.bottom <= innerHeight;
  const hits = (element, x, y) => element.contains(document.elementFromPoint(x, y));
  const isDrawn = (element) => element.checkVisibility({ opacityProperty: true, visibilityProperty: true });

  // Whether the element is on top at nine places in each of its rectangles.
  const samples = (element, rects) =>
    [...rects].flatMap((r) =>
      [0.2, 0.5, 0.8].flatMap((across) =>
        [0.2, 0.5, 0.8].map((down) => hits(element, r.left + across * r.width, r.top + down * r.height))));

  // The texts in an element that can be read whole: not hidden, cut off or covered.
  function readable(root) {
    const found = [];
    const walker = document.createTreeWalker(root, NodeFilter.SHOW_TEXT);
    while (walker.nextNode()) {
      const node = walker.currentNode, parent = node.parentElement, range = new Range();
      if (!tidy(node.data) || !isDrawn(parent)) continue;
      range.selectNode(node);
      const rect = range.getBoundingClientRect();
      const isInked = getComputedStyle(parent).color !== "rgba(0, 0, 0, 0)";
      if (isInked && rect.height >= 8 && inView(rect) && samples(parent, range.getClientRects()).every(Boolean)) {
        found.push({ text: tidy(node.data), parent, rect });
      }
    }
    return found;
  }

  function role(element) {
    // A label that stands in for a hidden check box may be drawn as one.
    if (element.control?.type === "checkbox" && !isDrawn(element.control)) return "toggle";
    if (element.matches("label")) return "label";
    if (element.matches("input[type=checkbox]")) return "checkbox";
    if (element.matches("[role=checkbox], [role=switch], input[type=radio]")) return "toggle";
    if (element.matches("input, textarea") && TYPED.includes(element.type)) return "field";
    return element.matches("input, select") && !PRESSED.includes(element.type) ? "other" : "button";
  }

  function label(element) {
    if (element.matches("input") && PRESSED.includes(element.type)) return tidy(element.value);
    const named = element.matches("input, select, textarea") ? element.labels?.[0] : element;
    return named ? readable(named).map((part) => part.text).join(" ") : "";
  }

  // Controls with one destination do the same thing.
  function destination(element) {
    const control = element.control ?? element;
    if (control.href && !/^(#?$|javascript:)/.test(control.getAttribute("href"))) return String(control.href);
    if (control.form && control.type === "submit") {
      const form = [...document.forms].indexOf(control.form);
      return `form ${form} ${control.formAction} ${control.name}=${control.name && control.value}`;
    }
    return `element ${elements.indexOf(control)}`;
  }

  // The part that a person sees: all of a control with a fill or a frame, or else its words.
  function ink(element, rect) {
    const style = getComputedStyle(element), words = readable(element);
    const isFramed = parseFloat(style.borderLeftWidth) > 0 && parseFloat(style.borderTopWidth) > 0;
    if (!words.length || isFramed || style.backgroundColor !== "rgba(0, 0, 0, 0)") return sides(rect);
    return [Math.min, Math.min, Math.max, Math.max].map((pick, side) =>
      pick(...words.map((part) => sides(part.rect)[side])));
  }

  // The title of the row or card that tells a control from others with the same words.
  function row(element) {
    const words = tidy(element.textContent);
    const twins = elements.filter((other) => other !== element && tidy(other.textContent) === words);
    const holder = element.closest("tr, li, article, [role=row], [role=listitem]");
    if (!words || !twins.length || !holder || twins.some((twin) => holder.contains(twin))) return "";
    const heading = holder.querySelector("h1, h2, h3, h4, h5, h6, th, td, strong") ?? holder;
    const title = readable(heading)[0];
    return title && !element.contains(title.parent) ? title.text : "";
  }

  function set(element, property, value) {
    const before = element[property];
    undo.push(() => (element[property] = before));
    element[property] = value;
  }

  return {
    scrollRange: () => document.documentElement.scrollHeight - innerHeight,

    reset(top) {
      while (undo.length) undo.pop()();
      scrollTo({ left: 0, top, behavior: "instant" });
    },

    survey() {
      elements = [...document.querySelectorAll(CONTROLS)].filter(isDrawn);
      const controls = elements.flatMap((element, number) => {
        const rect = element.getBoundingClientRect();
        if (rect.bottom <= 0 || rect.top >= innerHeight || rect.right <= 0 || rect.left >= innerWidth) return [];
        const onTop = samples(element, element.getClientRects());
        if (!onTop.some(Boolean) && inView(rect)) return [];
        const isEnabled = !element.matches(":disabled, [readonly], [aria-disabled=true]");
        return [{
          number,
          role: role(element),
          label: label(element),
          names: [element.textContent, element.ariaLabel ?? "", element.title ?? ""].map(tidy),
          row: row(element),
          destination: destination(element),
          box: sides(rect),
          ink: ink(element, rect),
          is_clear: isEnabled && inView(rect) && Math.min(rect.width, rect.height) >= 10 && onTop.every(Boolean),
          input_type: typeof element.type === "string" ? element.type : "",
          value: role(element) === "field" ? element.value.trim() : "",
        }];
      });
      const prose = readable(document.body ?? document.documentElement).filter((part) => !part.parent.closest(CONTROLS));
      return { controls, prose: prose.map((part) => part.text) };
    },

    // Where in its box a click reaches the element, on an even grid.
    hitGrid(number) {
      const element = elements[number], rect = element.getBoundingClientRect();
      const step = Math.max(1, Math.sqrt((rect.width * rect.height) / HIT_SAMPLES));
      const along = (start, length) => {
        const count = Math.ceil(length / step);
        return Array.from({ length: count }, (_, at) => start + ((at + 0.5) * length) / count);
      };
      // The browser rounds a point to a whole pixel, which at the very edge is outside.
      const xs = along(rect.left + 1, rect.width - 2);
      return along(rect.top + 1, rect.height - 2).map((y) => xs.map((x) => hits(element, x, y)));
    },

    tick([number, on]) {
      set(elements[number], "indeterminate", false);
      set(elements[number], "checked", on);
    },

    // A placeholder would make an empty field look filled.
    fill([number, value]) {
      set(elements[number], "placeholder", "");
      set(elements[number], "value", value);
    },
  };
}

// The item viewer: pictures to zoom and pan, or a video, with lettered points and a target on them.

import { button, byId, el, fill, isTyping, letterOf, notify } from "/shell.js";

const MARGIN_PX = 14;
const CAPTION_PX = 20;
const GAP_SHARE = 0.04;
const EDGE_SHARE = 0.04;
const ZOOM_STEP = 1.4;
const MAX_SCALE = 16;
const MAX_FIT_SCALE = 2;
const SHARP_SCALE = 3;
const PAN_PX = 80;
const DRAG_PX = 3;
const TARGET_RGBA = [0, 235, 100, 255];
const RIM_SHARE = 1 / 500;
const PANS = { ArrowLeft: [1, 0], ArrowRight: [-1, 0], ArrowUp: [0, 1], ArrowDown: [0, -1] };

const clamp = (value, low, high) => Math.min(Math.max(value, low), high);
const percent = (share) => `${100 * share}%`;

class Viewer {
  #root = byId("viewer");
  #stage = el("div.stage");
  #toolbar = el("div.toolbar");
  #zoomLabel = el("span");
  // Each frame holds one picture, and has its place on a sheet that is zoomed as a whole.
  #frames = [];
  #sheet = { x: 0, y: 0, width: 1, height: 1 };
  #view = { x: 0, y: 0, scale: 1 };
  #isFitted = true;
  #shownFrame = -1;
  #item = null;

  constructor() {
    this.#root.append(this.#stage, this.#toolbar);
    new ResizeObserver(() => this.#isFitted && this.#fit()).observe(this.#stage);
    this.#stage.addEventListener("wheel", (event) => this.#wheel(event), { passive: false });
    this.#stage.addEventListener("pointerdown", (event) => this.#startPan(event));
    // The answer box keeps the keyboard while the picture is moved.
    this.#stage.addEventListener("mousedown", (event) => this.#item.video || event.preventDefault());
    document.addEventListener("keydown", (event) => this.#key(event));
  }

  hide() {
    this.#root.hidden = true;
    this.#item = null;
    this.#frames = [];
    fill(this.#stage);
    fill(this.#toolbar);
  }

  // Resolves to whether the media could be shown, once they are.
  async show(item) {
    if (!item.video && !item.stills.length) return this.hide();
    this.#item = item;
    this.#root.hidden = false;
    this.#stage.className = item.video ? "stage still" : "stage";
    this.#frames = item.video ? [this.#videoFrame(item)] : item.stills.map((still, n) => this.#stillFrame(still, n));
    fill(this.#stage, this.#frames.map((frame) => frame.element));
    this.#drawToolbar();
    this.#fit();
    const loaded = (await Promise.all(this.#frames.map((frame) => frame.loaded))).every(Boolean);
    if (!loaded && this.#item === item) notify("The media did not load. Reload the page.");
    return loaded;
  }

  // `chosen` and `right` are letters. `pick(letter)` follows a click on a point, and
  // `move(option, number, [x, y])` the dragging of one.
  mark({ points = this.#item?.points, chosen, right, pick, move } = {}) {
    for (const frame of this.#frames) {
      const marks = points.flatMap((own, option) => own.map((point, number) => {
        const letter = letterOf(option);
        const mark = el("div.mark", { onclick: () => pick?.(letter) }, el("b", {}, letter));
        const states = { chosen: letter === chosen, right: letter === right, live: pick || move, movable: move };
        for (const [state, isOn] of Object.entries(states)) mark.classList.toggle(state, Boolean(isOn));
        this.#place(mark, point);
        this.#turnAway(mark, point, points);
        if (move) mark.onpointerdown = (event) => this.#drag(event, frame, point, (to) => move(option, number, to));
        return mark;
      }));
      fill(frame.marks, this.#item.target && this.#targetCanvas(), marks);
    }
  }

  #frame(media, width, height, loaded, caption) {
    const marks = el("div.marks");
    const element = el("div.frame", {}, media, marks, caption && el("span.caption", {}, caption));
    return { element, marks, width, height, loaded };
  }

  #stillFrame({ url, width, height }, index) {
    const { stills, times } = this.#item;
    const image = el("img", { src: url, alt: `Picture ${index + 1}`, draggable: false });
    const caption = times.length ? `${times[index].toFixed(2)} s` : stills.length > 1 && `Picture ${index + 1}`;
    const loaded = new Promise((resolve) => {
      image.onload = () => resolve(true);
      image.onerror = () => resolve(false);
    });
    return this.#frame(image, width, height, loaded, caption);
  }

  #videoFrame(item) {
    const [own, copy] = item.video;
    const video = el("video", { src: own, controls: true, autoplay: true, playsInline: true, preload: "auto" });
    const loaded = new Promise((resolve) => {
      video.onerror = () => {
        if (video.src.endsWith(copy)) return resolve(false);
        this.#zoomLabel.textContent = "Converting the video for this browser";
        video.src = copy;
      };
      // A browser that knows only the sound's codec reports no error.
      video.onloadeddata = () => {
        if (!video.videoWidth) return video.onerror();
        this.#zoomLabel.textContent = "";
        resolve(true);
      };
    });
    return this.#frame(video, ...item.size, loaded);
  }

  #drawToolbar() {
    const { video, points, target } = this.#item;
    const player = this.#stage.querySelector("video");
    this.#zoomLabel.textContent = "";
    fill(
      this.#toolbar,
      video ? button("Play or pause", "Space", () => (player.paused ? player.play() : player.pause())) : [
        button("Zoom in", "+", () => this.#zoom(ZOOM_STEP)),
        button("Zoom out", "-", () => this.#zoom(1 / ZOOM_STEP)),
        button("Fit or full size", "*", () => (this.#isFitted ? this.#zoom(1 / this.#view.scale) : this.#fit())),
      ],
      this.#frames.length > 1 && button("One by one", "]", () => this.#nextFrame()),
      (points.flat().length > 0 || target) && button("Hide marks", ".", () => this.#stage.classList.toggle("bare")),
      this.#zoomLabel,
      el("span", {}, !video && "Scroll to zoom. Drag, or Shift and arrows, to pan."),
    );
  }

  // Takes the number of columns that shows the pictures largest.
  #layOut() {
    const count = this.#frames.length;
    const [width, height] = ["width", "height"].map((side) => Math.max(...this.#frames.map((frame) => frame[side])));
    const gap = GAP_SHARE * Math.max(width, height) * Math.sqrt(count);
    const sheets = this.#frames.map((_, index) => ({
      x: 0, y: 0, columns: index + 1,
      width: (index + 1) * (width + gap) - gap,
      height: Math.ceil(count / (index + 1)) * (height + gap) - gap,
    }));
    this.#sheet = sheets.reduce((best, next) => (this.#scaleFor(next) > this.#scaleFor(best) ? next : best));
    this.#frames.forEach((frame, index) => {
      frame.x = (index % this.#sheet.columns) * (width + gap);
      frame.y = Math.floor(index / this.#sheet.columns) * (height + gap);
    });
  }

  #scaleFor({ width, height }) {
    const { clientWidth, clientHeight } = this.#stage;
    const above = this.#frames.length > 1 ? CAPTION_PX : 0;
    const scales = [(clientWidth - 2 * MARGIN_PX) / width, (clientHeight - 2 * MARGIN_PX - above) / height];
    return Math.max(Math.min(...scales, MAX_FIT_SCALE), 0.001);
  }

  #fit() {
    if (!this.#frames.length) return;
    this.#layOut();
    this.#centreOn(this.#sheet);
    this.#isFitted = true;
    this.#shownFrame = -1;
  }

  #nextFrame() {
    if (++this.#shownFrame === this.#frames.length) this.#fit();
    else this.#centreOn(this.#frames[this.#shownFrame]);
  }

  #centreOn(box) {
    const scale = this.#scaleFor(box);
    this.#look(
      this.#stage.clientWidth / 2 - (box.x + box.width / 2) * scale,
      this.#stage.clientHeight / 2 - (box.y + box.height / 2) * scale,
      scale,
    );
  }

  #zoom(factor, x = this.#stage.clientWidth / 2, y = this.#stage.clientHeight / 2) {
    const view = this.#view;
    const scale = clamp(view.scale * factor, Math.min(this.#scaleFor(this.#sheet), 1), MAX_SCALE);
    this.#look(x - ((x - view.x) * scale) / view.scale, y - ((y - view.y) * scale) / view.scale, scale);
  }

  // Some of the sheet always covers the middle of the stage, so it cannot get lost.
  #look(x, y, scale) {
    const [middleX, middleY] = [this.#stage.clientWidth / 2, this.#stage.clientHeight / 2];
    x = Math.round(clamp(x, middleX - this.#sheet.width * scale, middleX));
    y = Math.round(clamp(y, middleY - this.#sheet.height * scale, middleY));
    this.#view = { x, y, scale };
    this.#isFitted = false;
    for (const frame of this.#frames) {
      const box = { left: x + frame.x * scale, top: y + frame.y * scale, width: frame.width * scale, height: frame.height * scale };
      for (const [side, value] of Object.entries(box)) frame.element.style[side] = `${value}px`;
      frame.element.classList.toggle("sharp", scale >= SHARP_SCALE);
    }
    if (!this.#item.video) this.#zoomLabel.textContent = `${Math.round(100 * scale)}%`;
  }

  #wheel(event) {
    if (this.#item.video) return;
    event.preventDefault();
    const { left, top } = this.#stage.getBoundingClientRect();
    const notches = event.deltaY / (event.deltaMode ? 3 : 100);
    this.#zoom(ZOOM_STEP ** -clamp(notches, -1, 1), event.clientX - left, event.clientY - top);
  }

  // These work from inside an exam's answer box too.
  #key(event) {
    if (!this.#item || this.#item.video || (isTyping(event) && !event.target.matches(".answer"))) return;
    const { x, y, scale } = this.#view;
    const pan = event.shiftKey && PANS[event.key];
    if (pan) this.#look(x + pan[0] * PAN_PX, y + pan[1] * PAN_PX, scale);
    else if (event.key === "PageUp" || (isTyping(event) && event.key === "+")) this.#zoom(ZOOM_STEP);
    else if (event.key === "PageDown") this.#zoom(1 / ZOOM_STEP);
    else if (isTyping(event) && event.key === "*") this.#toolbar.querySelector("[data-key='*']").click();
    else return;
    event.preventDefault();
  }

  #startPan(event) {
    if (this.#item.video || event.button || event.target.closest(".live")) return;
    const { x, y, scale } = this.#view;
    follow(event, (dx, dy) => this.#look(x + dx, y + dy, scale));
  }

  #drag(event, frame, [x, y], dropped) {
    const mark = event.currentTarget;
    const [width, height] = this.#item.size;
    const zoom = frame.element.getBoundingClientRect().width / width;
    const at = (dx, dy) => [
      clamp(Math.round(x + dx / zoom), 0, width - 1),
      clamp(Math.round(y + dy / zoom), 0, height - 1),
    ];
    follow(event, (dx, dy) => this.#place(mark, at(dx, dy)), (dx, dy) => dropped(at(dx, dy)));
  }

  // A point lies in the middle of its pixel.
  #place(mark, [x, y]) {
    const [width, height] = this.#item.size;
    Object.assign(mark.style, { left: percent((x + 0.5) / width), top: percent((y + 0.5) / height) });
  }

  // A letter stands on the side away from the nearest point, so as not to cover it.
  #turnAway(mark, point, points) {
    const [x, y] = point;
    const distance = (other) => Math.hypot(other[0] - x, other[1] - y);
    const [nearest] = points.flat().filter((other) => other !== point).sort((a, b) => distance(a) - distance(b));
    mark.classList.toggle("west", nearest?.[0] > x);
    mark.classList.toggle("south", nearest?.[1] < y || y < EDGE_SHARE * this.#item.size[1]);
  }

  #targetCanvas() {
    const { size, target: { box: [left, top, right, bottom], runs } } = this.#item;
    const [width, height] = [right - left, bottom - top];
    const mask = new Uint8Array(width * height);
    let start = 0;
    (runs ?? [0, mask.length]).forEach((length, index) => mask.fill(index % 2, start, (start += length)));
    // Only its rim is drawn, as a tint would change the colour that a question may ask about.
    const rim = Math.ceil(Math.max(...size) * RIM_SHARE);
    const isOn = (x, y) => x >= 0 && x < width && mask[y * width + x];
    const pixels = new ImageData(width, height);
    mask.forEach((on, n) => {
      const [x, y] = [n % width, Math.floor(n / width)];
      const isInner = isOn(x - rim, y) && isOn(x + rim, y) && isOn(x, y - rim) && isOn(x, y + rim);
      if (on && !isInner) pixels.data.set(TARGET_RGBA, 4 * n);
    });
    const canvas = el("canvas.target", { width, height });
    canvas.getContext("2d").putImageData(pixels, 0, 0);
    Object.assign(canvas.style, {
      left: percent(left / size[0]), top: percent(top / size[1]),
      width: percent(width / size[0]), height: percent(height / size[1]),
    });
    return canvas;
  }
}

// Calls `moved` with the way that a pointer has come, and `ended` if it was more than a click.
function follow(start, moved, ended) {
  const listening = new AbortController();
  const way = (event) => [event.clientX - start.clientX, event.clientY - start.clientY];
  let isDragging = false;
  addEventListener("pointermove", (event) => {
    isDragging ||= Math.hypot(...way(event)) > DRAG_PX;
    if (isDragging) moved(...way(event));
  }, { signal: listening.signal });
  addEventListener("pointerup", (event) => {
    listening.abort();
    if (isDragging) ended?.(...way(event));
  }, { signal: listening.signal });
  addEventListener("pointercancel", () => listening.abort(), { signal: listening.signal });
}

export const viewer = new Viewer();

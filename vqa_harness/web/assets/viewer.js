// The item viewer: pictures to zoom and pan, or a video, with lettered points and a target on them.

import { button, byId, el, fill, isTyping, letterOf } from "/shell.js";

const MARGIN_PX = 14;
const CAPTION_PX = 20;
const GAP_SHARE = 0.04;
// Half the side of a point's ring and of its letter, and how far from the point a letter may stand.
const RING_PX = 8;
const LETTER_PX = 11;
const LETTER_DISTANCES_PX = [28, 42, 58, 76, 96];
const LETTER_DIRECTIONS = 16;
const SEEK_S = 2;
const SPEEDS = [1, 2, 0.25, 0.5];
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
  #fingers = new Map();

  constructor() {
    this.#root.append(this.#stage, this.#toolbar);
    new ResizeObserver(() => this.#isFitted && this.#fit()).observe(this.#stage);
    this.#stage.addEventListener("wheel", (event) => this.#wheel(event), { passive: false });
    this.#stage.addEventListener("pointerdown", (event) => this.#startPan(event));
    this.#stage.addEventListener("pointermove", (event) => this.#pinch(event));
    this.#stage.addEventListener("dblclick", (event) => this.#item.video || event.target.closest(".live") || this.#fitOrFull(...this.#within(event)));
    for (const type of ["pointerup", "pointercancel"]) addEventListener(type, (event) => this.#fingers.delete(event.pointerId));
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
    if (!item.video && !item.stills.length) {
      this.hide();
      return true;
    }
    this.#item = item;
    this.#root.hidden = false;
    this.#stage.className = item.video ? "stage still" : "stage";
    this.#frames = item.video ? [this.#videoFrame(item)] : item.stills.map((still, n) => this.#stillFrame(still, n));
    fill(this.#stage, this.#frames.map((frame) => frame.element));
    this.#drawToolbar();
    this.#fit();
    return (await Promise.all(this.#frames.map((frame) => frame.loaded))).every(Boolean);
  }

  // `chosen` and `right` are letters. `pick(letter)` follows a click on a point, and
  // `move(option, number, [x, y])` the dragging of one.
  mark({ points = this.#item?.points, chosen, right, pick, move } = {}) {
    for (const frame of this.#frames) {
      const marks = points.flatMap((own, option) => own.map((point, number) => {
        const letter = letterOf(option);
        const mark = el("div.mark", { onclick: () => pick?.(letter) }, el("i"), el("b", {}, letter));
        const states = { chosen: letter === chosen, right: letter === right, live: pick || move, movable: move };
        for (const [state, isOn] of Object.entries(states)) mark.classList.toggle(state, Boolean(isOn));
        this.#place(mark, point);
        if (move) mark.onpointerdown = (event) => this.#drag(event, frame, point, (to) => move(option, number, to));
        return mark;
      }));
      fill(frame.marks, this.#item.target && this.#targetCanvas(), marks);
    }
    this.#placeLetters();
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
    // Its own controls keep every key from the page, so they may not keep the focus. That would
    // close their menu, so the toolbar has the speed.
    Object.assign(video, { tabIndex: -1, disablePictureInPicture: true, controlsList: "nodownload noplaybackrate" });
    video.addEventListener("focus", () => video.blur());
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
      video ? [
        button("Play or pause", "Space", () => (player.paused ? player.play().catch(() => {}) : player.pause())),
        button("Speed", ">", () => {
          player.playbackRate = SPEEDS[(SPEEDS.indexOf(player.playbackRate) + 1) % SPEEDS.length];
          this.#zoomLabel.textContent = `${player.playbackRate}×`;
        }),
      ] : [
        button("Zoom in", "+", () => this.#zoom(ZOOM_STEP)),
        button("Zoom out", "-", () => this.#zoom(1 / ZOOM_STEP)),
        button("Fit or full size", "*", () => this.#fitOrFull()),
      ],
      this.#frames.length > 1 && button("One by one", "]", () => this.#nextFrame()),
      (points.flat().length > 0 || target) && button("Hide marks", ".", () => {
        this.#stage.classList.toggle("bare");
        this.#placeLetters();
      }),
      this.#zoomLabel,
      el("span.keys", {}, video ? "Shift and arrows to seek." : "Scroll to zoom. Drag, or Shift and arrows, to pan."),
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

  #fitOrFull(x, y) {
    if (this.#isFitted) this.#zoom(1 / this.#view.scale, x, y);
    else this.#fit();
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
    this.#placeLetters();
  }

  #within({ clientX, clientY }) {
    const { left, top } = this.#stage.getBoundingClientRect();
    return [clientX - left, clientY - top];
  }

  #wheel(event) {
    if (this.#item.video) return;
    event.preventDefault();
    const notches = event.deltaY / (event.deltaMode ? 3 : 100);
    this.#zoom(ZOOM_STEP ** -clamp(notches, -1, 1), ...this.#within(event));
  }

  #key(event) {
    if (!this.#item || isTyping(event)) return;
    const { x, y, scale } = this.#view;
    const pan = event.shiftKey && PANS[event.key];
    const zoom = { PageUp: ZOOM_STEP, PageDown: 1 / ZOOM_STEP }[event.key];
    if (pan && this.#item.video) this.#stage.querySelector("video").currentTime -= pan[0] * SEEK_S;
    else if (pan) this.#look(x + pan[0] * PAN_PX, y + pan[1] * PAN_PX, scale);
    else if (zoom && !this.#item.video) this.#zoom(zoom);
    else return;
    event.preventDefault();
  }

  #startPan(event) {
    if (this.#item.video || event.button || event.target.closest(".live")) return;
    this.#fingers.set(event.pointerId, this.#within(event));
    let [lastX, lastY] = [0, 0];
    follow(event, (dx, dy) => {
      const { x, y, scale } = this.#view;
      if (this.#fingers.size === 1) this.#look(x + dx - lastX, y + dy - lastY, scale);
      [lastX, lastY] = [dx, dy];
    });
  }

  // Zooms about the finger that stays.
  #pinch(event) {
    const [from, to] = [this.#fingers.get(event.pointerId), this.#within(event)];
    if (!from) return;
    const other = [...this.#fingers.values()].find((place) => place !== from);
    this.#fingers.set(event.pointerId, to);
    const span = ([x, y]) => Math.max(Math.hypot(x - other[0], y - other[1]), 1);
    if (other) this.#zoom(span(to) / span(from), ...other);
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

  // Each letter takes the nearest place in view where it covers no point and no other letter.
  #placeLetters() {
    const stage = this.#stage.getBoundingClientRect();
    const marks = [...this.#stage.querySelectorAll(".mark")];
    const taken = marks.map((mark) => mark.getBoundingClientRect()).map(({ x, y, width }) => [x + width / 2, y + width / 2, RING_PX]);
    const isInView = (x, y, margin) => x > stage.left + margin && x < stage.right - margin && y > stage.top + margin && y < stage.bottom - margin;
    const places = LETTER_DISTANCES_PX.flatMap((distance) => Array.from({ length: LETTER_DIRECTIONS }, (_, step) => {
      const angle = 2 * Math.PI * (step / LETTER_DIRECTIONS - 1 / 8);
      return { distance, angle, dx: distance * Math.cos(angle), dy: distance * Math.sin(angle) };
    }));
    marks.forEach((mark, index) => {
      const [x, y] = taken[index];
      const isFree = ({ dx, dy }) => (isInView(x + dx, y + dy, LETTER_PX) || !isInView(x, y, 0))
        && taken.every(([u, v, half]) => Math.max(Math.abs(x + dx - u), Math.abs(y + dy - v)) >= half + LETTER_PX);
      const { distance, angle, dx, dy } = places.find(isFree) ?? places[0];
      taken.push([x + dx, y + dy, LETTER_PX]);
      const [line, letter] = mark.children;
      Object.assign(line.style, { width: `${distance - RING_PX}px`, transform: `rotate(${angle}rad) translateX(${RING_PX}px)` });
      letter.style.translate = `${dx}px ${dy}px`;
    });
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
    if (event.pointerId !== start.pointerId) return;
    isDragging ||= Math.hypot(...way(event)) > DRAG_PX;
    if (isDragging) moved(...way(event));
  }, { signal: listening.signal });
  addEventListener("pointerup", (event) => {
    if (event.pointerId !== start.pointerId) return;
    listening.abort();
    if (isDragging) ended?.(...way(event));
  }, { signal: listening.signal });
  addEventListener("pointercancel", () => listening.abort(), { signal: listening.signal });
}

export const viewer = new Viewer();

// Mouse, pen and fingers on the photo. One pointer draws; two, or another button, move the view.
import { onPhoto, placement, zoom } from "./editor.js";

/** Less than this, in window pixels, is a click. */
const WOBBLE = 8;
const DOUBLE_CLICK = 400;

/** @param {Point} a @param {Point} b */
const gap = (a, b) => Math.hypot(a[0] - b[0], a[1] - b[1]);
/** @param {MouseEvent} event @returns {Point} */
const placeOf = (event) => [event.clientX, event.clientY];

export class Pointer {
  /** The drag under way, in the photo's pixels. @type {Point[] | undefined} */
  path;
  dragged = false;
  /** @type {Map<number, Point>} */
  #down = new Map();
  /** @type {Point} */
  #start = [0, 0];
  #lastClick = { at: -DOUBLE_CLICK, place: this.#start };

  /** @param {HTMLElement} stage @param {(path: Point[], dragged: boolean) => void} finished */
  constructor(stage, finished) {
    stage.oncontextmenu = (event) => event.preventDefault();
    // Else a quick stroke counts as a fling, and the browser drops the next tap on a button.
    stage.addEventListener("touchstart", (event) => event.preventDefault(), { passive: false });
    stage.onpointerdown = (event) => {
      if (event.isPrimary) this.#down.clear();
      stage.setPointerCapture(event.pointerId);
      this.#start = placeOf(event);
      this.#down.set(event.pointerId, this.#start);
      const draws = this.#down.size === 1 && event.button === 0 && !event.ctrlKey;
      this.path = draws ? [onPhoto(this.#start)] : undefined;
      this.dragged = false;
    };
    stage.onpointermove = (event) => {
      if (!this.#down.has(event.pointerId)) return;
      const before = this.#grip();
      this.#down.set(event.pointerId, placeOf(event));
      this.dragged ||= gap(this.#start, placeOf(event)) > WOBBLE;
      this.path?.push(onPhoto(placeOf(event)));
      if (this.path) return;
      const { middle, spread } = this.#grip();
      zoom(((placement()?.scale ?? 0) * spread) / before.spread, onPhoto(before.middle), middle);
    };
    stage.onpointerup = stage.onpointercancel = (event) => {
      const path = event.type === "pointerup" && this.path;
      this.#down.delete(event.pointerId);
      this.path = undefined;
      if (path && (this.dragged || !this.#repeats(event))) finished(path, this.dragged);
    };
    stage.onwheel = (event) => {
      event.preventDefault();
      const turn = Math.max(-120, Math.min(event.deltaY * (event.ctrlKey ? 5 : 1), 120));
      zoom((placement()?.scale ?? 0) * 1.003 ** -turn, onPhoto(placeOf(event)), placeOf(event));
    };
  }

  cancel() {
    this.path = undefined;
    this.#down.clear();
  }

  /** The second half of a double click would take back what the first added.
   * @param {PointerEvent} event */
  #repeats(event) {
    const { at, place } = this.#lastClick;
    this.#lastClick = { at: event.timeStamp, place: placeOf(event) };
    return event.timeStamp - at < DOUBLE_CLICK && gap(place, placeOf(event)) <= WOBBLE;
  }

  #grip() {
    const [one, other = one] = this.#down.values();
    /** @type {Point} */
    const middle = [(one[0] + other[0]) / 2, (one[1] + other[1]) / 2];
    return { middle, spread: gap(one, other) || 1 };
  }
}

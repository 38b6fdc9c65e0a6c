// One look at one photo: its label, what may be done to it, and the verdict.
import { ask, call } from "../server.js";
import { Drawing } from "./drawing.js";
import { Scale } from "./scale.js";
import { Steps } from "./steps.js";

/** A little over the ledger's own limit, below which a verdict is void. */
const LEAST_SECONDS = 0.55;

/** The answer to start from: the reviewer's own, or else whoever's is there.
 * @param {Task} task @param {number} user */
function earlierAnswer(task, user) {
  const answers = task.annotations.filter((each) => each.lead_time !== 0 || each.result.length);
  const own = answers.findLast(
    ({ completed_by: by }) => (typeof by === "number" ? by : by.id) === user,
  );
  return own ?? answers.at(-1);
}

export class Look {
  #drawnAt = performance.now();
  /** @type {WeakMap<Result[], Drawing>} */
  #drawings = new WeakMap();
  /** Labels that have been on screen whole. @type {WeakSet<Label>} */
  seen = new WeakSet();
  /** @type {Standing} */
  standing = { dispute: [], aside: null, obstacle: null };

  /**
   * @param {Task} task
   * @param {{width: number, height: number}} size
   * @param {boolean} masks Whether labels are masks, and not a diagnosis with boxes.
   * @param {(error: unknown) => void} failed
   */
  constructor(task, size, masks, failed) {
    this.task = task;
    this.size = size;
    this.masks = masks;
    this.path = `photos/${task.data.photo}`;
    this.scale = new Scale(this.path);
    this.earlier = earlierAnswer(task, window.APP_SETTINGS.user.id);
    const results = (this.earlier ?? task.predictions[0])?.result ?? [];
    this.steps = new Steps({ results, gestures: results[0]?.meta?.gestures ?? [] }, failed);
  }

  get drawing() {
    return this.drawingOf(this.steps.label.results);
  }

  /** @param {Result[]} results */
  drawingOf(results) {
    const drawing = this.#drawings.get(results) ?? new Drawing(results, this.size, this.masks);
    this.#drawings.set(results, drawing);
    return drawing;
  }

  /** What accepting would say, or nothing if the label is not complete. */
  get words() {
    const { extent, choices } = this.drawing;
    if (!this.masks) {
      const word = extent ? "ulcer" : "healthy";
      return choices.includes(word) ? word : undefined;
    }
    const saidEmpty =
      choices.includes("no wound") || this.task.data.note.includes("No wound found");
    if (extent) return choices.length ? undefined : "wound";
    return saidEmpty ? "no wound" : undefined;
  }

  get seconds() {
    return (performance.now() - this.#drawnAt) / 1000;
  }

  get hasty() {
    return this.seconds < LEAST_SECONDS;
  }

  /** @param {Step} step */
  mend(step) {
    const path = `${this.path}/proposals/${this.task.data.proposal}/steps`;
    this.steps.take(async (label) => {
      /** @type {Label} */
      const mended = await ask("POST", path, { ...label, step });
      const [before, after] = [label, mended].map(({ results }) => this.drawingOf(results));
      if (before.fill === after.fill && String(before.choices) === String(after.choices)) {
        throw new Error("That changed nothing.");
      }
      return mended;
    });
  }

  /** Bring back the boxes that were last on screen. */
  restoreBoxes() {
    this.steps.take((now) => {
      const last = this.steps.labels.findLast(({ results }) => this.drawingOf(results).extent);
      if (!last || last === now) throw new Error("Drag a box on the ulcer.");
      return { ...last };
    });
  }

  async loadStanding() {
    const asker = new URLSearchParams({ reviewer: window.APP_SETTINGS.user.email });
    this.standing = await ask("GET", `${this.path}/proposals/${this.task.data.proposal}?${asker}`);
  }

  get dispute() {
    return this.standing.dispute;
  }

  /** What to say beside the photo. */
  get note() {
    const [{ aside, obstacle }, { earlier }] = [this.standing, this];
    if (obstacle) return `No answer counts here, as ${obstacle}`;
    if (aside) return `Set aside (${aside}). Accept or discard to bring it back`;
    if (!earlier) return this.task.data.note;
    return `${earlier.was_cancelled ? "Discarded" : "Accepted"} before. You can change that`;
  }

  /** The disputed labels, less the one on screen. */
  get rivals() {
    const shown = this.drawing.fill;
    return this.dispute.filter(({ results }) => this.drawingOf(results).fill !== shown);
  }

  takeRival() {
    this.steps.take(() => {
      const place = this.dispute.findIndex((each) => !this.rivals.includes(each));
      return { results: this.dispute[(place + 1) % this.dispute.length].results, gestures: [] };
    });
  }

  /** Store the verdict in Label Studio, as its editor would. @param {boolean} accepts */
  async save(accepts) {
    const { task, earlier } = this;
    const verdict = {
      result: this.steps.label.results,
      was_cancelled: !accepts,
      lead_time: this.seconds + (earlier?.lead_time ?? 0),
    };
    if (earlier) return call("PATCH", `/api/annotations/${earlier.id}/`, verdict);
    const parent = { parent_prediction: task.predictions[0]?.id };
    return call("POST", `/api/tasks/${task.id}/annotations/`, { ...verdict, ...parent });
  }
}

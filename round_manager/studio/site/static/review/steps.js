// One photo's history of whole steps. Steps take their turn, so that each builds on the last.

export class Steps {
  /** @type {Label[]} */
  #undone = [];
  /** @type {(() => Promise<void> | void)[]} */
  #waiting = [];

  /** @param {Label} opened @param {(error: unknown) => void} failed */
  constructor(opened, failed) {
    this.labels = [opened];
    this.failed = failed;
  }

  get label() {
    return this.labels[this.labels.length - 1];
  }

  get busy() {
    return this.#waiting.length > 0;
  }

  /** @param {(label: Label) => Promise<Label> | Label} change */
  take(change) {
    this.#queue(async () => {
      this.labels.push(await change(this.label));
      this.#undone = [];
    });
  }

  undo() {
    this.#queue(() => {
      if (this.labels.length > 1) this.#undone.push(...this.labels.splice(-1));
    });
  }

  redo() {
    this.#queue(() => void this.labels.push(...this.#undone.splice(-1)));
  }

  /** @param {() => Promise<void> | void} job */
  async #queue(job) {
    if (this.#waiting.push(job) > 1) return;
    try {
      for (; this.busy; this.#waiting.shift()) await this.#waiting[0]();
    } catch (error) {
      this.#waiting = []; // They were meant to follow a step that did not happen.
      this.failed(error);
    }
  }
}

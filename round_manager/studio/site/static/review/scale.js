// One photo's scale. It is saved by itself, at once, and is no part of a label or a verdict.
import { find } from "../dom.js";
import { ask } from "../server.js";

const LAST_LENGTH = "rounds-line-length";

export class Scale {
  /** @type {Measured} */
  shown = { words: "", outline: [], source: null, refused: false };
  /** The label that was last asked about. @type {Result[] | undefined} */
  #asked;
  #turn = 0;

  /** @param {string} path The photo's. */
  constructor(path) {
    this.path = path;
  }

  /** Measure the label on screen, unless it has been. @param {Result[]} results */
  follow(results) {
    if (results === this.#asked) return;
    this.#asked = results;
    this.shown = { ...this.shown, words: this.shown.words && "Measuring…" };
    this.#refresh().catch(() => {
      if (results === this.#asked) this.shown = { ...this.shown, words: "" };
    });
  }

  /** @param {Point[]} ends @param {[amount: string, unit: string]} length */
  async draw(ends, [amount, unit]) {
    const length = /[a-z]/i.test(amount) ? amount : `${amount} ${unit}`;
    await ask("PUT", `${this.path}/line`, { ends, length });
    localStorage.setItem(LAST_LENGTH, JSON.stringify([amount, unit]));
    await this.#refresh();
  }

  /** Refuse the scale on screen or, with none there, bring back what was refused. */
  async toggle() {
    const { source } = this.shown;
    await ask(source ? "POST" : "DELETE", `${this.path}/refusals`, { source });
    await this.#refresh();
  }

  async #refresh() {
    const turn = ++this.#turn;
    const measured = await ask("POST", `${this.path}/measurement`, { results: this.#asked ?? [] });
    if (turn === this.#turn) this.shown = measured;
  }
}

/** Ask how long a line is, starting from the last answer. Nothing, if that is cancelled.
 * @returns {Promise<[amount: string, unit: string] | undefined>} */
export function askLength() {
  const dialog = find("rounds-line", HTMLDialogElement);
  const amount = find("rounds-amount", HTMLInputElement);
  const unit = find("rounds-unit", HTMLSelectElement);
  [amount.value, unit.value] = JSON.parse(localStorage.getItem(LAST_LENGTH) ?? '["", "mm"]');
  dialog.returnValue = "";
  dialog.showModal();
  amount.select();
  return new Promise((resolve) => {
    dialog.onclose = () => {
      if (!dialog.open) resolve(dialog.returnValue ? [amount.value.trim(), unit.value] : undefined);
    };
  });
}

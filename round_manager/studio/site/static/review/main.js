// The review screen: what each key, button and drag does to the photo that the editor shows.
import { complain, part, tell } from "../dom.js";
import { BACK_KEYS } from "../trail.js";
import {
  askReason,
  brushRadius,
  buttons,
  flash,
  hint,
  message,
  root,
  show,
  stage,
  toggleCloseView,
  view,
} from "./display.js";
import { frameAround } from "./drawing.js";
import { hasMasks, inStream, openTask, placement, ranOut, zoomOut } from "./editor.js";
import { Look } from "./look.js";
import { Pointer } from "./pointer.js";
import { answer, goBack, goOn, needsStanding, placeOf, setAside, wentBack } from "./queue.js";
import { askLength } from "./scale.js";

/** @type {Record<string, string>} */
const KEYS = {
  ...{ a: "accept", d: "discard", x: "aside", arrowright: "onward", escape: "cancel" },
  ...{ n: "clear", k: "keep", o: "rival", z: "close", h: "hide", s: "ruler", r: "refuse" },
  ...Object.fromEntries(BACK_KEYS.map((key) => [key, "back"])),
};
/** @type {Record<string, string>} */
const MASK_KEYS = { p: "paint", e: "erase", f: "fill" };
/** @type {Record<string, string>} */
const BOX_KEYS = { f: "flip", 2: "ulcer", 3: "clear" };

/** Milliseconds. */
const PATIENCE = 4000;

/** @type {Look | undefined} */
let look;
/** Set while a verdict is saved or another photo is fetched. */
let moving = false;
/** The scale at which the photo last fitted. The editor keeps it when a tablet is turned. */
let fit = 0;
let blankSince = 0;
/** The last drag, which stays on screen until it has been answered. @type {Point[] | undefined} */
let pending;
/** The reviewer's line, until it has its length. @type {Point[] | undefined} */
let line;

/** @param {string} reason */
const refuse = (reason) => tell(message, reason, true);

/** @param {() => Promise<unknown>} job @param {string} [loss] What a failure means. */
async function move(job, loss) {
  moving = true;
  await job().catch((error) => complain(message, error, loss));
  moving = false;
}

/** @param {Look} look @param {boolean} accepts */
function judge(look, accepts) {
  if (look.steps.busy) return refuse("The model is still working. Look at its answer first.");
  if (look.hasty)
    return refuse("That came before you could see the photo. Look, then press again.");
  if (accepts && !look.words) {
    const how = look.masks ? "wound, or press No wound" : "ulcer, or press Healthy";
    return refuse(`Nothing is marked. Drag a box on the ${how}.`);
  }
  if (accepts && (view.hide || !look.seen.has(look.steps.label))) {
    view.hide = false;
    zoomOut();
    return refuse("Some of it was out of sight. Look at the whole, then accept.");
  }
  move(() => answer(look, accepts).then(() => goOn(look.task)), "Not saved. ");
}

/** Change the label, in plain sight. @param {Look} look @param {() => void} step */
function change(look, step) {
  view.hide = false;
  hint(look);
  step();
}

/** @param {Look} look @param {string} action @param {Point[]} points */
function mend(look, action, points = [], radius = 0) {
  pending = points.length ? points : undefined;
  change(look, () => look.mend({ action, points, radius }));
}

/** @param {Look} look @param {typeof view.brush} brush */
function pick(look, brush, ruler = false) {
  Object.assign(view, { brush: view.brush === brush ? undefined : brush, ruler });
  hint(look);
}

/** @param {Look} look @param {() => Promise<void>} save */
const rescale = (look, save) => move(() => save().then(() => hint(look)), "Scale not saved. ");

/** @param {Look} look @param {Point[]} ends */
async function measure(look, ends) {
  line = ends;
  const length = await askLength();
  if (length) await rescale(look, () => look.scale.draw(ends, length));
  line = undefined;
}

/** @type {Record<string, (look: Look) => unknown>} */
const ACTIONS = {
  accept: (look) => judge(look, true),
  discard: (look) => judge(look, false),
  async aside(look) {
    const reason = await askReason();
    if (reason) move(() => setAside(look, reason).then(() => goOn(look.task)), "Not set aside. ");
  },
  back: (look) => inStream() && move(() => goBack(look.task)),
  onward: (look) => (wentBack || !inStream()) && move(() => goOn(look.task)),
  undo(look) {
    if (!view.ruler) change(look, () => look.steps.undo());
    else if (look.scale.shown.source === "reviewer") ACTIONS.refuse(look);
  },
  redo: (look) => change(look, () => look.steps.redo()),
  clear: (look) => mend(look, "no wound"),
  keep: (look) => mend(look, "keep last"),
  ulcer: (look) => look.drawing.extent || change(look, () => look.restoreBoxes()),
  flip: (look) => ACTIONS[look.drawing.extent ? "clear" : "ulcer"](look),
  rival: (look) => look.dispute.length > 1 && change(look, () => look.takeRival()),
  paint: (look) => pick(look, "paint"),
  erase: (look) => pick(look, "erase"),
  ruler: (look) => pick(look, undefined, !view.ruler),
  refuse: (look) => root.hasAttribute("data-refuse") && rescale(look, () => look.scale.toggle()),
  cancel: (look) => pick(look, undefined),
  close: toggleCloseView,
  hide: () => Object.assign(view, { hide: !view.hide }),
  fill: () => Object.assign(view, { fill: !view.fill }),
};

/** @param {string} name */
function act(name) {
  if (pointer.path && (name === "cancel" || name === "undo")) pointer.cancel();
  else if (look && !moving && !pointer.path) ACTIONS[name](look);
}

/** A drag in progress as it is drawn: a brush's whole path, or its two ends. @param {Point[]} path */
const sketchOf = (path) => (view.brush ? path : [path[0], path[path.length - 1]]);

const pointer = new Pointer(stage, (path, dragged) => {
  if (!look || moving) return;
  const [[x, y], { width, height }] = [path[0], look.size];
  if (view.ruler)
    return dragged
      ? measure(look, sketchOf(path))
      : refuse("Drag along the ruler, or press Scale again to mend the outline.");
  if (view.brush) return mend(look, view.brush, path, brushRadius());
  if (dragged) {
    const box = frameAround(sketchOf(path));
    const across = Math.min(box.x + box.width, width) - Math.max(box.x, 0);
    const down = Math.min(box.y + box.height, height) - Math.max(box.y, 0);
    const thin = Math.min(across, down) * (placement()?.scale ?? 1) < 4;
    return thin
      ? refuse("Drag from one corner of the wound to the opposite one.")
      : mend(look, "box", sketchOf(path));
  }
  if (x < 0 || y < 0 || x >= width || y >= height) return;
  if (look.drawing.covers(path[0])) mend(look, "click to remove", [path[0]]);
  else if (look.masks) mend(look, "click to add", [path[0]]);
  else refuse("To add an ulcer, drag a box around it.");
});

for (const button of buttons) {
  button.onclick = () => {
    button.blur(); // Else Enter or the space bar would press it again, on another photo.
    act(button.name);
  };
}

addEventListener(
  "keydown",
  (event) => {
    if (!openTask()) return;
    event.stopImmediatePropagation(); // The editor's own keys would act on what it does not show.
    if (root.querySelector("dialog[open]") || event.altKey) return;
    const [key, undoing] = [event.key.toLowerCase(), event.shiftKey ? "redo" : "undo"];
    const plain = KEYS[key] ?? (look?.masks ? MASK_KEYS : BOX_KEYS)[key];
    const name = event.ctrlKey || event.metaKey ? { z: undoing, y: "redo" }[key] : plain;
    if (name) event.preventDefault();
    if (name && !event.repeat) act(name);
  },
  true,
);

/** @param {Task} task @param {{width: number, height: number}} size */
function begin(task, { width, height }) {
  const failed = (/** @type {unknown} */ error) => look === begun && complain(message, error);
  const begun = new Look(task, { width, height }, hasMasks(), failed);
  Object.assign(view, { brush: undefined, hide: false });
  pointer.cancel();
  pending = undefined;
  hint(begun);
  placeOf(begun).then((place) => tell(part("rounds-progress"), place), failed);
  if (needsStanding(task)) begun.loadStanding().catch(failed);
  root.toggleAttribute("data-onward", wentBack || !inStream());
  root.toggleAttribute("data-back", inStream());
  return begun;
}

/** @param {number} now */
function frame(now) {
  requestAnimationFrame(frame);
  const [task, place] = [openTask(), placement()];
  document.documentElement.classList.toggle("rounds", Boolean(task));
  if (location.hash === "#back" && (place || ranOut())) {
    history.replaceState(history.state, "", location.pathname + location.search);
    move(goBack);
  } else if (ranOut() && !moving) {
    moving = true;
    location.assign("/review");
  }
  if (!place || look?.task !== task) look = undefined;
  if (look && place?.fit !== fit) zoomOut();
  fit = place?.fit ?? 0;
  if (task && place && !moving) look ??= begin(task, place);
  root.dataset.proposal = look && !moving ? String(look.task.data.proposal) : "";
  if (look || !task || moving) blankSince = now;
  if (now - blankSince > PATIENCE) refuse("The photo has not loaded. Wait, or reload the page.");
  if (!look) return root.toggleAttribute("data-blank", true);
  if (pending && !look.steps.busy) {
    pending = undefined;
    if (!view.fill) flash();
  }
  const sketch = pointer.path ? sketchOf(pointer.path) : (line ?? pending);
  try {
    if (show(look, sketch)) look.seen.add(look.steps.label);
    root.toggleAttribute("data-blank", false);
  } catch (error) {
    complain(message, error, "This label cannot be shown; discard it. ");
  }
}

requestAnimationFrame(frame);

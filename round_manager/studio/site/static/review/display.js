// Shows a look: the outline over the editor's photo, and the words and buttons around it.
import { find, make, part, tell } from "../dom.js";
import { send } from "../server.js";
import { frameAround, framePath } from "./drawing.js";
import { placement, zoom, zoomOut } from "./editor.js";

/** @import { Look } from "./look.js" */

const HINTS = {
  masks:
    "Accept if the outline follows the whole wound, and nothing else. If it is wrong, mend it now: click outside to add, click inside to remove, or drag a box. Discard only what cannot be mended.",
  boxes:
    "Accept if the diagnosis is right and each ulcer has one tight box. Drag to box an ulcer; click a box to remove it. This is an annotation aid, not a diagnostic device.",
  paint: "Drag to paint. Press Paint again to go back to clicks and boxes.",
  erase: "Drag to erase. Press Erase again to go back to clicks and boxes.",
  ruler:
    "Drag along a ruler, then give that length. Press Scale again to go back to clicks and boxes.",
};

export const root = make("div", { id: "rounds", className: "rounds-page" });
root.innerHTML = await (await send("GET", "/review/static/review/screen.html")).text();
document.body.append(root);

export const stage = part("rounds-stage");
export const message = part("rounds-message");
export const buttons = [...root.querySelectorAll("button")].filter((button) => button.name);
export const view = {
  /** @type {"paint" | "erase" | undefined} */
  brush: undefined,
  /** Whether a drag gives the scale. It lasts from photo to photo. */
  ruler: false,
  hide: false,
  fill: false,
};

new ResizeObserver(() => {
  const { x, y, width, height } = stage.getBoundingClientRect();
  for (const [name, length] of Object.entries({ x, y, width, height })) {
    document.documentElement.style.setProperty(`--rounds-${name}`, `${length}px`);
  }
}).observe(stage);

/** Values as last written, so that a frame with no change touches nothing. */
const written = new Map();

/** @param {string} id @param {string} value @param {string} [attribute] Default: its text. */
function write(id, value, attribute) {
  if (written.get(`${id} ${attribute}`) === value) return;
  written.set(`${id} ${attribute}`, value);
  const element = find(`rounds-${id}`, Element);
  if (attribute) element.setAttribute(attribute, value);
  else element.textContent = value;
}

/** In the photo's pixels. */
export const brushRadius = () =>
  find("rounds-brush", HTMLInputElement).valueAsNumber / (placement()?.scale ?? 1);

const zoomed = () => (placement()?.scale ?? 0) > 1.01 * (placement()?.fit ?? 0);

/** @param {Look} look */
export function toggleCloseView(look) {
  const { x, y, width, height } = look.drawing.extent ?? { x: 0, y: 0, ...look.size };
  const room = stage.getBoundingClientRect();
  const scale = 0.7 * Math.min(room.width / width, room.height / height, 12);
  if (zoomed()) zoomOut();
  else zoom(Math.max(scale, 2 * (placement()?.fit ?? 0)), [x + width / 2, y + height / 2]);
}

/** @param {Look} look */
export function hint(look) {
  tell(message, HINTS[view.ruler ? "ruler" : (view.brush ?? (look.masks ? "masks" : "boxes"))]);
}

/** Tint the inside for a moment, since an outline does not show which of its sides has changed. */
export const flash = () =>
  find("rounds-fill", Element).animate({ fill: ["#00e5ff66", "#00e5ff00"] }, 700);

/** @param {Look} look */
function showWords(look) {
  const { words, note, rivals, dispute } = look;
  const sides = dispute.map((each) => {
    const says = look.drawingOf(each.results).extent ? "" : " (no wound)";
    return `${rivals.includes(each) ? "Pink" : "Blue"}${says}: ${each.by.join(", ")}`;
  });
  write("name", look.task.data.name);
  write("note", [note, ...sides].filter(Boolean).join(" · "));
  write("words", words === "wound" ? "" : (words ?? "nothing marked"));
}

/** @param {Look} look */
function showScale(look) {
  look.scale.follow(look.steps.label.results);
  const { words, outline, source, refused } = look.scale.shown;
  const path = outline.length ? `M${outline.join(" ")}z` : "";
  write("scale", path, "d");
  write("scale-halo", path, "d");
  write("size", words);
  write("refuse", source ? "Refuse scale" : "Restore scale");
  root.toggleAttribute("data-refuse", Boolean(source) || refused);
}

/**
 * Draw one frame. Returns whether the whole label is to be seen in it.
 * @param {Look} look @param {Point[] | undefined} sketch
 */
export function show(look, sketch) {
  const { left = 0, top = 0, scale = 1 } = placement() ?? {};
  const { edge, fill, extent } = look.drawing;
  const room = stage.getBoundingClientRect();
  const [x, y] = [left - room.x, top - room.y];
  write("layer", `translate(${x} ${y}) scale(${scale})`, "transform");
  write("fill", fill, "d");
  write("halo", edge, "d");
  write("edge", edge, "d");
  write("rivals", look.rivals.map(({ results }) => look.drawingOf(results).edge).join(""), "d");
  const stroke = sketch && `M${sketch[0]}L${sketch.join(" ")}`;
  const box = sketch && framePath(frameAround(sketch));
  write("sketch", (view.brush || view.ruler ? stroke : box) ?? "", "d");
  write("sketch", String(view.brush ? 2 * brushRadius() : 2 / scale), "stroke-width");
  showWords(look);
  showScale(look);
  const { brush, hide } = view;
  const modes = {
    hide,
    fill: view.fill,
    ruler: view.ruler,
    paint: brush === "paint",
    erase: brush === "erase",
    close: zoomed(),
  };
  for (const [name, on] of Object.entries({ ...modes, masks: look.masks, busy: look.steps.busy })) {
    root.toggleAttribute(`data-${name}`, on);
    const button = name in modes && buttons.find((each) => each.name === name);
    if (button && button.ariaPressed !== String(on)) button.ariaPressed = String(on);
  }
  root.toggleAttribute("data-rival", look.dispute.length > 1);
  if (hide || !extent) return !hide;
  return (
    Math.min(x + extent.x * scale, y + extent.y * scale) > -2 &&
    x + (extent.x + extent.width) * scale < room.width + 2 &&
    y + (extent.y + extent.height) * scale < room.height + 2
  );
}

/** Ask why a photo is set aside. The reason is empty if the reviewer thinks better of it.
 * @returns {Promise<string>} */
export function askReason() {
  const [dialog, typed] = [
    find("rounds-aside", HTMLDialogElement),
    find("rounds-reason", HTMLInputElement),
  ];
  dialog.returnValue = typed.value = "";
  dialog.showModal();
  return new Promise((resolve) => {
    dialog.onclose = () => {
      if (dialog.open) return; // This is from the time before.
      const choice = dialog.returnValue;
      resolve(choice === "typed" ? typed.value.trim() || "unusable" : choice);
    };
  });
}

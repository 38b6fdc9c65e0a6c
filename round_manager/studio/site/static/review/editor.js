// All that the script asks of Label Studio's editor: its task, its photo and its zoom.

const MOST_ZOOM = 16;

export const inStream = () => new URLSearchParams(location.search).has("labeling");

/** The round's task that the editor has open, if any. */
export function openTask() {
  const task = window.roundsTasks.get(window.Htx?.task?.id ?? 0);
  return document.querySelector(".lsf-editor") ? task : undefined;
}

export const ranOut = () => inStream() && Boolean(window.Htx?.noTask && !window.Htx.isLoading);

/** Open a task or, given none, the next one in the queue. @param {number} [task] */
export const load = (task) => window.dataManager?.lsf?.loadTask(task);

const tags = () => window.Htx?.annotationStore?.selected?.names;

export const hasMasks = () => !tags()?.has("diagnosis");

/** The image tag, once its photo is on screen. */
function image() {
  const tag = /** @type {ImageTag | undefined} */ (tags()?.get("image"));
  const drawn = tag?.imageIsLoaded && tag.naturalWidth > 1 && tag.imageRef?.isConnected;
  return drawn && !window.Htx?.isLoading ? tag : undefined;
}

/** The photo's size, where its corner is in the window, and window pixels for each of its own. */
export function placement() {
  const tag = image();
  const frame = tag?.imageRef?.getBoundingClientRect();
  if (!tag || !frame || frame.width < 2) return undefined;
  const [width, height] = [tag.naturalWidth, tag.naturalHeight];
  return {
    width,
    height,
    left: frame.x,
    top: frame.y,
    scale: frame.width / width,
    fit: tag.maxScale,
  };
}

/** @param {Point} point In the window. @returns {Point} */
export function onPhoto([x, y]) {
  const { left = 0, top = 0, scale = 1 } = placement() ?? {};
  return [(x - left) / scale, (y - top) / scale];
}

/**
 * Zoom, and bring a point of the photo as near as can be to a point of the window.
 * @param {number} scale @param {Point} point @param {Point} [target] Default: the middle.
 */
export function zoom(scale, [x, y], target) {
  const tag = image();
  const room = tag?.containerRef?.getBoundingClientRect();
  if (!tag || !room) return;
  const times = Math.min(Math.max(scale / tag.maxScale, 1), MOST_ZOOM);
  tag.setZoom(times * Math.max(tag.maxScale, 1));
  tag.updateImageAfterZoom();
  const middle = [room.x + room.width / 2, room.y + room.height / 2];
  const [toX, toY] = target ?? middle;
  tag.setZoomPosition(
    toX - middle[0] + tag.canvasSize.width / 2 - x * times * tag.maxScale,
    toY - middle[1] + tag.canvasSize.height / 2 - y * times * tag.maxScale,
  );
}

export const zoomOut = () => zoom(0, [0, 0]);

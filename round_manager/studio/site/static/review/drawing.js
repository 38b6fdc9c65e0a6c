// From a label's results to what is drawn for it.

/**
 * Mark the opaque pixels of a brush region. The format is that of `label_config/rle.py`.
 * @param {number[]} rle @param {Uint8Array} mask
 */
function decode(rle, mask) {
  let position = 0;
  const read = (/** @type {number} */ bits) => {
    let value = 0;
    for (const end = position + bits; position < end; position++) {
      value = value * 2 + ((rle[position >> 3] >> (7 - (position & 7))) & 1);
    }
    return value;
  };
  const count = read(32);
  if (count !== 4 * mask.length || read(5) !== 7)
    throw new Error("The mask does not fit the photo.");
  const widths = [read(4) + 1, read(4) + 1, read(4) + 1, read(4) + 1];
  for (let done = 0; done < count;) {
    const repeats = read(1);
    const end = Math.min(done + 1 + read(widths[read(2)]), count);
    if (repeats && read(8) >= 128) mask.fill(1, done >> 2, end >> 2);
    for (; !repeats && done < end; done++) {
      if (read(8) >= 128 && done % 4 === 3) mask[done >> 2] = 1;
    }
    done = end;
  }
}

/** SVG paths that follow the pixels exactly, and the frame around them.
 * @param {Uint8Array} mask @param {number} width */
function trace(mask, width) {
  /** @type {Frame[]} */
  const runs = [];
  let edge = "";
  for (let start = mask.indexOf(1); start >= 0;) {
    const [x, y] = [start % width, Math.floor(start / width)];
    const gap = mask.subarray(start, (y + 1) * width).indexOf(0);
    const length = gap < 0 ? width - x : gap;
    runs.push({ x, y, width: length, height: 1 });
    edge += `M${x} ${y}v1M${x + length} ${y}v1`;
    for (let n = 0; n < length; n++) {
      if (!mask[start + n - width]) edge += `M${x + n} ${y}h1`;
      if (!mask[start + n + width]) edge += `M${x + n} ${y + 1}h1`;
    }
    start = mask.indexOf(1, start + length);
  }
  return { frames: runs, edge };
}

/** @param {Frame} frame */
export const framePath = ({ x, y, width, height }) => `M${x} ${y}h${width}v${height}h${-width}z`;

/** @param {Point[]} points @returns {Frame} */
export function frameAround(points) {
  const [xs, ys] = [0, 1].map((axis) => points.map((point) => point[axis]).sort((a, b) => a - b));
  const last = points.length - 1;
  return { x: xs[0], y: ys[0], width: xs[last] - xs[0], height: ys[last] - ys[0] };
}

export class Drawing {
  /**
   * @param {Result[]} results
   * @param {{width: number, height: number}} size
   * @param {boolean} masks Whether the task has masks, whose boxes only follow from them.
   */
  constructor(results, { width, height }, masks) {
    const mask = new Uint8Array(masks ? width * height : 0);
    const values = results.map((result) => result.value);
    for (const { rle } of values) if (rle) decode(rle, mask);
    const boxes = values.flatMap(({ x = 0, y = 0, width: across, height: down }) => {
      const [w, h] = [width / 100, height / 100];
      return across && down ? [{ x: x * w, y: y * h, width: across * w, height: down * h }] : [];
    });
    const { frames, edge } = masks
      ? trace(mask, width)
      : { frames: boxes, edge: boxes.map(framePath).join("") };
    this.frames = frames;
    this.edge = edge;
    this.fill = frames.map(framePath).join("");
    this.choices = values.flatMap((value) => value.choices ?? []);
    /** @type {Point[]} */
    const corners = frames.flatMap((each) => [
      [each.x, each.y],
      [each.x + each.width, each.y + each.height],
    ]);
    this.extent = frames.length ? frameAround(corners) : undefined;
  }

  /** @param {Point} point */
  covers([x, y]) {
    return this.frames.some((f) => f.x <= x && x < f.x + f.width && f.y <= y && y < f.y + f.height);
  }
}

// Which part of the world the map shows, and from which side.

/**
 * The axis that goes down the screen, and whether its numbers grow downward (1) or upward (-1). The x axis always goes right.
 * @type {Record<string, {axis: number, sign: number}>}
 */
const PLANES = { "x, z": { axis: 2, sign: 1 }, "x, y down": { axis: 1, sign: 1 }, "x, y up": { axis: 1, sign: -1 } };
/** Only here are tiles and sprites the right way up. */
const PLANE_OF_PICTURES = "x, y up";

/** @param {Entry} entry @returns {string} The one of `PLANES` that it opens with. */
function firstPlane({ data, parts }) {
  if (data.drawn.length > 0) return PLANE_OF_PICTURES;
  const largest = parts.reduce((one, next) => (next.objects.length > one.objects.length ? next : one));
  return largest.plane === "xz" ? "x, z" : "x, y down";
}

class View {
  /** @param {HTMLElement} element It has the map's size. @param {string} plane */
  constructor(element, plane) {
    this.element = element;
    this.plane = plane;
    /** The point in the middle. Its y grows down the screen. */
    this.x = this.y = 0;
    /** In pixels for one unit. */
    this.scale = 1;
    this.width = this.height = 0;
    this.measure();
  }

  measure() {
    [this.width, this.height] = [this.element.clientWidth, this.element.clientHeight];
  }

  /** @param {number[]} position In the world. @returns {[number, number]} */
  pixel(position) {
    const { axis, sign } = PLANES[this.plane];
    return [(position[0] - this.x) * this.scale + this.width / 2, (position[axis] * sign - this.y) * this.scale + this.height / 2];
  }

  /** @param {[number, number]} pixel @param {number} margin @returns {boolean} */
  has([x, y], margin = 0) {
    return x >= margin && x < this.width - margin && y >= margin && y < this.height - margin;
  }

  /** @param {number} right In pixels. @param {number} down @param {number} zoom */
  move(right, down, zoom) {
    this.x -= right / this.scale;
    this.y -= down / this.scale;
    this.scale *= zoom;
  }

  /** @param {number[][]} positions Brings these into view. @param {number} least The least width and height to show. */
  fit(positions, least) {
    const { axis, sign } = PLANES[this.plane];
    const [[left, right], [top, bottom]] = [extent(positions.map((it) => it[0])), extent(positions.map((it) => it[axis] * sign))];
    const span = (/** @type {number} */ size) => Math.max(size, least) || 1;
    [this.x, this.y] = [(left + right) / 2, (top + bottom) / 2];
    this.scale = Math.abs(Math.min((this.width - 140) / span(right - left), (this.height - 80) / span(bottom - top))) || 1;
    // The map's buttons are at the top.
    this.move(0, 12, 1);
  }
}

/** @param {number[]} numbers @returns {[number, number]} The least and the greatest. */
function extent(numbers) {
  let [low, high] = [Infinity, -Infinity];
  for (const number of numbers) [low, high] = [Math.min(low, number), Math.max(high, number)];
  return low <= high ? [low, high] : [0, 0];
}

// What the map draws for objects: dots, names, and lines for their references.

/** Lists can make for quadratically many references. */
const MOST_LINES = 200000;
/** A name that more objects in view have says nothing that their colour does not. */
const MOST_NAMESAKES = 6;
/** Room for names is kept track of in squares of this many pixels. */
const ROOM_CELL = 6;

/** @param {string} prefab @returns {string} A colour that it has in every entry, and that shows on light and on dark. */
function prefabColor(prefab) {
  let hash = 0;
  for (const letter of prefab) hash = Math.imul(hash ^ letter.charCodeAt(0), 0x9e3779b1) ^ (hash >>> 15);
  return `oklch(${[58, 66, 74][(hash >>> 4) % 3]}% 0.16 ${(hash >>> 12) % 360})`;
}

class Marks {
  /** @param {CanvasRenderingContext2D} context @param {MapView} map @param {(name: string) => string} color */
  constructor(context, { entry, view, sprites, hasPictures }, color) {
    this.sprites = sprites;
    this.hasPictures = hasPictures;
    this.context = context;
    this.entry = entry;
    this.view = view;
    this.color = color;
    this.columns = Math.ceil(view.width / ROOM_CELL);
    this.isCovered = new Uint8Array(this.columns * Math.ceil(view.height / ROOM_CELL));
    Object.assign(context, { font: "11px system-ui, sans-serif", textAlign: "center", lineJoin: "round" });
  }

  /** @param {number} index @returns {[number, number]} */
  pixel(index) {
    return this.view.pixel(this.entry.details[index].position);
  }

  /** @param {number[]} marked The matches of a search. @returns {number[]} The objects that have got a dot. */
  drawAll(marked) {
    const { context, entry, color } = this;
    this.drawReferences();
    const visible = this.drawDots();
    context.fillStyle = color("prefab");
    for (const index of marked) this.point(index, marked.length > 500 ? 3 : 8);
    context.fillStyle = color("error");
    entry.objects.forEach((object, index) => object.diagnostics && this.dot(index, 7));
    return visible;
  }

  drawReferences() {
    const { context, entry } = this;
    let lines = 0;
    context.strokeStyle = context.fillStyle = this.color("dim");
    context.globalAlpha = entry.details.length > 5000 ? 0.1 : this.hasPictures ? 0.9 : 0.4;
    for (const [holder, { references = [] }] of entry.details.entries()) {
      for (const reference of references) {
        const targets = lines > MOST_LINES ? [] : entry.targets(reference);
        lines += targets.length;
        for (const target of targets) this.line(holder, target);
      }
    }
    context.globalAlpha = 1;
    if (lines > MOST_LINES) context.fillText(`Only the first ${lines} references are drawn.`, this.view.width / 2, this.view.height - 8);
  }

  /** @returns {number[]} The objects in view. Of those on one pixel, only the first is drawn and listed. */
  drawDots() {
    const { context, entry, view } = this;
    const isTaken = new Uint8Array(view.width * view.height);
    const visible = [...entry.objects.keys()].filter((index) => {
      const pixel = this.pixel(index);
      return view.has(pixel) && !isTaken[Math.floor(pixel[1]) * view.width + Math.floor(pixel[0])]++;
    });
    const size = visible.length > 5000 ? 2 : visible.length > 500 || this.hasPictures ? 4 : 5;
    /** @type {Map<string | undefined, number[]>} */
    const byPrefab = new Map();
    // A dot would hide the sprite, which shows the object better.
    const dotted = visible.filter((index) => !this.sprites.has(index));
    // On tiles, a colour alone does not stand out.
    context.fillStyle = this.color("side");
    if (this.hasPictures) for (const index of dotted) this.dot(index, size + 2);
    for (const index of dotted) {
      const prefab = entry.prefabOf(index);
      if (!byPrefab.get(prefab)?.push(index)) byPrefab.set(prefab, [index]);
    }
    for (const [prefab, objects] of byPrefab) {
      context.fillStyle = prefab === undefined ? this.color("dim") : prefabColor(prefab);
      for (const index of objects) this.dot(index, size);
    }
    return visible;
  }

  /** @param {number[]} visible Names those objects that have room above their dots. */
  drawNames(visible) {
    const { entry } = this;
    /** @type {Map<string, number>} */
    const counts = new Map();
    for (const index of visible) {
      const [x, y] = this.pixel(index);
      this.cover(x, y, x, y);
      counts.set(entry.name(index), (counts.get(entry.name(index)) ?? 0) + 1);
    }
    const worthNaming = visible.filter((index) => (counts.get(entry.name(index)) ?? 0) <= MOST_NAMESAKES && entry.name(index) !== UNNAMED);
    this.context.fillStyle = this.color("text");
    for (const index of worthNaming.sort((a, b) => entry.depths[a] - entry.depths[b]).slice(0, 2000)) this.label(index);
  }

  /** @param {number} selected Draws it, with what it refers to and what refers to it. */
  drawSelection(selected) {
    const { context, entry, color } = this;
    const others = {
      in: entry.referrers(selected).map((it) => it.holder),
      out: (entry.details[selected].references ?? []).flatMap((it) => entry.targets(it)),
    };
    for (const [direction, objects] of Object.entries(others)) {
      context.strokeStyle = context.fillStyle = color(direction);
      context.lineWidth = objects.length < 200 ? 2 : 1;
      for (const other of objects) this.line(selected, other);
      for (const other of objects) this.point(other, 7);
    }
    context.fillStyle = color("side");
    this.point(selected, 13);
    context.fillStyle = color("text");
    this.point(selected, 9);
    this.label(selected, true);
    for (const [direction, objects] of Object.entries(others)) {
      context.fillStyle = color(direction);
      if (objects.length < 12) for (const other of objects) this.label(other);
    }
  }

  /** @param {number} from @param {number} to */
  line(from, to) {
    const [start, end] = [this.pixel(from), this.pixel(to)];
    if (Math.abs(start[0] - end[0]) + Math.abs(start[1] - end[1]) < 2) return;
    this.context.beginPath();
    this.context.moveTo(...start);
    this.context.lineTo(...end);
    this.context.stroke();
  }

  /** @param {number} index @param {number} size */
  dot(index, size) {
    const [x, y] = this.pixel(index);
    this.context.fillRect(x - size / 2, y - size / 2, size, size);
  }

  /** @param {number} index @param {number} size Points an object out with a large dot, or with a frame around its sprite. */
  point(index, size) {
    const box = this.sprites.get(index);
    if (!box) return this.dot(index, size);
    const [left, top, right, bottom] = box;
    Object.assign(this.context, { strokeStyle: this.context.fillStyle, lineWidth: Math.max(2, (size - 5) / 2) });
    this.context.strokeRect(left - 1, top - 1, right - left + 2, bottom - top + 2);
  }

  /** @param {number} index @param {boolean} isNeeded Whether to write it even if there is no room. */
  label(index, isNeeded = false) {
    const { context } = this;
    const [name, [x, middle]] = [this.entry.name(index), this.pixel(index)];
    const y = Math.min(middle, (this.sprites.get(index)?.[1] ?? Infinity) + 5);
    const text = name.length > 30 ? `${name.slice(0, 29)}…` : name;
    const half = context.measureText(text).width / 2 + 2;
    /** @type {Box} */
    const box = [x - half, y - 20, x + half, y - 8];
    const isInside = this.view.has([box[0], box[1]]) && this.view.has([box[2], box[3]]);
    if (!isNeeded && (!isInside || this.cells(...box).some((cell) => this.isCovered[cell]))) return;
    if (isInside) this.cover(...box);
    // The outline keeps it readable on tiles and lines.
    Object.assign(context, { strokeStyle: this.color("side"), lineWidth: 3 });
    context.strokeText(text, x, y - 10);
    context.fillText(text, x, y - 10);
  }

  /** @param {Box} box */
  cover(...box) {
    for (const cell of this.cells(...box)) this.isCovered[cell] = 1;
  }

  /** @param {number[]} box Its left, top, right and bottom, which are in view. @returns {number[]} */
  cells(...box) {
    const [left, top, right, bottom] = box.map((pixels) => Math.floor(pixels / ROOM_CELL));
    const cells = [];
    for (let row = top; row <= bottom; row++) for (let column = left; column <= right; column++) cells.push(row * this.columns + column);
    return cells;
  }
}

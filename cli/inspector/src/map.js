// The top-down map. All objects and references are drawn once for each view; a selection is drawn over a copy of that.

/** Lists can make for quadratically many references. */
const MOST_LINES = 200000;

class MapView {
  /** @param {Entry} entry @param {(index: number) => void} choose */
  constructor(entry, choose) {
    this.entry = entry;
    this.canvas = byId("map", HTMLCanvasElement);
    this.base = document.createElement("canvas");
    this.view = { x: 0, y: 0, scale: 1 };
    this.selected = -1;
    /** @type {number[]} The matches of a search. */
    this.marked = [];
    this.isStale = true;
    this.frame = 0;
    const plane = byId("plane", HTMLSelectElement);
    const [spreadY, spreadZ] = [1, 2].map((axis) => this.extent(axis)).map(([low, high]) => high - low);
    // Games differ in which way is up, and a level is wider than it is high.
    this.axis = spreadZ < spreadY ? 1 : 2;
    plane.value = String(this.axis);
    plane.onchange = () => {
      this.axis = Number(plane.value);
      this.fit();
    };
    byId("fit", HTMLButtonElement).onclick = () => this.fit();
    this.listen(choose);
    this.fit();
  }

  /** @param {(index: number) => void} choose */
  listen(choose) {
    let dragged = 0;
    this.canvas.onpointerdown = (event) => {
      dragged = 0;
      this.canvas.setPointerCapture(event.pointerId);
    };
    this.canvas.onpointerleave = () => this.tell([], 0, 0);
    this.canvas.onpointermove = ({ buttons, movementX, movementY, offsetX, offsetY }) => {
      this.tell(buttons ? [] : this.objectsAt(offsetX, offsetY), offsetX, offsetY);
      if (!buttons) return;
      dragged += Math.hypot(movementX, movementY);
      this.move(movementX, movementY, 1);
    };
    this.canvas.onclick = ({ offsetX, offsetY }) => {
      const here = dragged < 4 ? this.objectsAt(offsetX, offsetY) : [];
      if (here.length > 0) choose(here[(here.indexOf(this.selected) + 1) % here.length]);
    };
    this.canvas.onwheel = (event) => {
      event.preventDefault();
      const zoom = Math.exp(-event.deltaY / 400);
      const [x, y] = [event.offsetX - this.canvas.clientWidth / 2, event.offsetY - this.canvas.clientHeight / 2];
      this.move(x / zoom - x, y / zoom - y, zoom);
    };
    /** @type {Record<string, [number, number, number]>} */
    const moves = {
      ArrowLeft: [60, 0, 1], ArrowRight: [-60, 0, 1], ArrowUp: [0, 60, 1], ArrowDown: [0, -60, 1],
      "+": [0, 0, 1.5], "=": [0, 0, 1.5], "-": [0, 0, 1 / 1.5],
    };
    this.canvas.onkeydown = ({ key }) => (key === "0" ? this.fit() : key in moves ? this.move(...moves[key]) : undefined);
  }

  /** @param {number[]} objects Names them beside the pointer. @param {number} x @param {number} y */
  tell(objects, x, y) {
    const tip = byId("tip", HTMLElement);
    const more = objects.length > 5 ? [`and ${objects.length - 5} more: click to step through them`] : [];
    tip.textContent = [...objects.slice(0, 5).map((it) => this.entry.name(it)), ...more].join("\n");
    tip.hidden = objects.length === 0;
    tip.style.left = `${Math.min(x + 12, this.width - tip.offsetWidth)}px`;
    tip.style.top = `${Math.min(y + 12, this.height - tip.offsetHeight)}px`;
  }

  /** @param {number} axis @param {Iterable<number>} objects @returns {[number, number]} */
  extent(axis, objects = this.entry.details.keys()) {
    let [low, high] = [Infinity, -Infinity];
    for (const index of objects) {
      const at = this.entry.details[index].position[axis];
      [low, high] = [Math.min(low, at), Math.max(high, at)];
    }
    return low <= high ? [low, high] : [0, 0];
  }

  /** @param {number[] | undefined} objects Brings these into view, or all. */
  fit(objects = undefined) {
    const [[left, right], [top, bottom]] = [this.extent(0, objects), this.extent(this.axis, objects)];
    // A single object is shown with what is around it.
    const span = (/** @type {number} */ size) => (objects ? Math.max(size, 4) : size || 1);
    const scale = Math.min((this.canvas.clientWidth - 140) / span(right - left), (this.canvas.clientHeight - 80) / span(bottom - top));
    this.view = { x: (left + right) / 2, y: (top + bottom) / 2, scale: Math.abs(scale) || 1 };
    this.move(0, 12, 1);
  }

  frameSelection() {
    const { selected } = this;
    if (selected >= 0) this.fit(Array.from({ length: this.entry.ends[selected] - selected }, (_, below) => selected + below));
  }

  /** @param {number[]} matches */
  mark(matches) {
    this.marked = matches;
    if (matches.length > 0) this.fit(matches);
    else this.move(0, 0, 1);
  }

  /** @param {number} right In pixels. @param {number} down @param {number} zoom */
  move(right, down, zoom) {
    const { x, y, scale } = this.view;
    this.view = { x: x - right / scale, y: y - down / scale, scale: scale * zoom };
    this.isStale = true;
    this.show(this.selected);
  }

  /** @param {number} index @returns {[number, number]} */
  pixel(index) {
    const [{ position }, { x, y, scale }] = [this.entry.details[index], this.view];
    return [(position[0] - x) * scale + this.width / 2, (position[this.axis] - y) * scale + this.height / 2];
  }

  get width() {
    return this.base.width / devicePixelRatio;
  }

  get height() {
    return this.base.height / devicePixelRatio;
  }

  /** @param {number} x @param {number} y @returns {number[]} The objects within reach, nearest first. */
  objectsAt(x, y) {
    /** @type {[number, number][]} */
    const near = [];
    this.entry.details.forEach((_, index) => {
      const [itsX, itsY] = this.pixel(index);
      const distance = Math.hypot(itsX - x, itsY - y);
      if (distance < 12) near.push([index, distance]);
    });
    return near.sort((a, b) => a[1] - b[1]).map(([index]) => index);
  }

  /** @param {number} selected */
  show(selected) {
    this.selected = selected;
    cancelAnimationFrame(this.frame);
    this.frame = requestAnimationFrame(() => this.draw());
  }

  draw() {
    const style = getComputedStyle(this.canvas);
    const color = (/** @type {string} */ name) => style.getPropertyValue(`--${name}`);
    const pen = (/** @type {HTMLCanvasElement} */ canvas) => {
      canvas.width = Math.max(1, this.canvas.clientWidth * devicePixelRatio);
      canvas.height = Math.max(1, this.canvas.clientHeight * devicePixelRatio);
      const context = canvas.getContext("2d");
      context?.scale(devicePixelRatio, devicePixelRatio);
      return context;
    };
    const base = this.isStale && pen(this.base);
    if (base) this.drawAll(base, color);
    const grid = this.isStale && pen(byId("grid", HTMLCanvasElement));
    if (grid) drawGrid(grid, this, color);
    this.isStale = false;
    const [context, { entry, selected }] = [pen(this.canvas), this];
    context?.drawImage(this.base, 0, 0, this.width, this.height);
    if (!context || selected < 0) return;
    const others = {
      in: entry.referrers(selected).map((it) => it.holder),
      out: (entry.details[selected].references ?? []).flatMap((it) => entry.targets(it)),
    };
    for (const [direction, objects] of Object.entries(others)) {
      context.strokeStyle = context.fillStyle = color(direction);
      context.lineWidth = objects.length < 200 ? 2 : 1;
      objects.forEach((other) => this.line(context, selected, other));
      objects.forEach((other) => this.dot(context, other, 7));
      if (objects.length < 12) objects.filter((it) => this.isApart(it, selected)).forEach((it) => this.label(context, it));
    }
    context.fillStyle = color("text");
    this.dot(context, selected, 9);
    this.label(context, selected);
  }

  /** @param {CanvasRenderingContext2D} context @param {(name: string) => string} color */
  drawAll(context, color) {
    const { entry } = this;
    let lines = 0;
    context.strokeStyle = color("dim");
    context.globalAlpha = entry.details.length > 5000 ? 0.1 : 0.4;
    entry.details.forEach(({ references }, holder) => references?.forEach((reference) => {
      if (lines > MOST_LINES) return;
      lines += entry.targets(reference).length;
      entry.targets(reference).forEach((target) => this.line(context, holder, target));
    }));
    context.globalAlpha = 1;
    // Of objects on one pixel, one is drawn.
    const isTaken = new Uint8Array(Math.ceil(this.width) * Math.ceil(this.height));
    context.fillStyle = color("dim");
    entry.objects.forEach((_, index) => {
      const [x, y] = this.pixel(index).map(Math.floor);
      const isInside = x >= 0 && x < this.width && y >= 0 && y < this.height;
      if (isInside && !isTaken[y * Math.ceil(this.width) + x]++) this.dot(context, index, entry.objects.length > 5000 ? 2 : 4);
    });
    if (lines > MOST_LINES) context.fillText(`Only the first ${lines} references are drawn.`, 8, this.height - 8);
    context.fillStyle = color("prefab");
    this.marked.forEach((index) => this.dot(context, index, this.marked.length > 500 ? 3 : 8));
    context.fillStyle = color("error");
    entry.objects.forEach((object, index) => object.diagnostics && this.dot(context, index, 7));
  }

  /** @param {number} a @param {number} b @returns {boolean} Whether both labels have room. */
  isApart(a, b) {
    const [[ax, ay], [bx, by]] = [this.pixel(a), this.pixel(b)];
    return Math.abs(ax - bx) > 80 || Math.abs(ay - by) > 14;
  }

  /** @param {CanvasRenderingContext2D} context @param {number} from @param {number} to */
  line(context, from, to) {
    const [start, end] = [this.pixel(from), this.pixel(to)];
    if (Math.abs(start[0] - end[0]) + Math.abs(start[1] - end[1]) < 2) return;
    context.beginPath();
    context.moveTo(...start);
    context.lineTo(...end);
    context.stroke();
  }

  /** @param {CanvasRenderingContext2D} context @param {number} index @param {number} size */
  dot(context, index, size) {
    const [x, y] = this.pixel(index);
    context.fillRect(x - size / 2, y - size / 2, size, size);
  }

  /** @param {CanvasRenderingContext2D} context @param {number} index */
  label(context, index) {
    const [x, y] = this.pixel(index);
    context.font = "12px system-ui, sans-serif";
    context.textAlign = "center";
    context.fillText(this.entry.name(index), x, y - 9);
  }
}

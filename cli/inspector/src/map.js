// The map. The grid, the pictures and all objects are drawn once for each view; names and the selection go over a copy of that.

/** How many pixels from the pointer an object may be to count as under it. */
const REACH = 12;

class MapView {
  /** @param {Entry} entry @param {Images} images @param {(index: number) => void} choose */
  constructor(entry, images, choose) {
    this.entry = entry;
    this.canvas = byId("map", HTMLCanvasElement);
    this.base = document.createElement("canvas");
    this.view = new View(this.canvas, firstPlane(entry));
    this.scenery = new Scenery(entry, images);
    this.selected = -1;
    /** @type {number[]} The matches of a search. */
    this.marked = [];
    /** @type {number[]} The objects that have a dot in this view. */
    this.visible = [];
    /** @type {Map<number, Box>} The objects that show as sprites in this view. */
    this.sprites = new Map();
    this.isStale = true;
    this.frame = 0;
    const plane = byId("plane", HTMLSelectElement);
    plane.replaceChildren(...Object.keys(PLANES).map((name) => new Option(name)));
    plane.value = this.view.plane;
    plane.onchange = () => {
      this.view.plane = plane.value;
      this.fit();
    };
    byId("fit", HTMLButtonElement).onclick = () => this.fit();
    byId("names", HTMLInputElement).onchange = () => this.redraw();
    this.listen(choose);
    this.fit();
  }

  get hasPictures() {
    return this.view.plane === PLANE_OF_PICTURES && this.scenery.placed.length > 0;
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
    // Unlike a click, this event has the pointer's place to a fraction of a pixel.
    this.canvas.onpointerup = ({ offsetX, offsetY, button }) => {
      const here = dragged < 4 && button === 0 ? this.objectsAt(offsetX, offsetY) : [];
      if (here.length > 0) choose(here[(here.indexOf(this.selected) + 1) % here.length]);
    };
    this.canvas.onwheel = (event) => {
      event.preventDefault();
      const zoom = Math.exp(-event.deltaY / 400);
      const [x, y] = [event.offsetX - this.view.width / 2, event.offsetY - this.view.height / 2];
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
    tip.style.left = `${Math.min(x + 12, this.view.width - tip.offsetWidth)}px`;
    tip.style.top = `${Math.min(y + 12, this.view.height - tip.offsetHeight)}px`;
  }

  /** @param {number} index @returns {[number, number]} */
  pixel(index) {
    return this.view.pixel(this.entry.details[index].position);
  }

  /** @param {number} x @param {number} y @returns {number[]} The objects on the dot that is nearest to a point, in the order of the tree. */
  objectsAt(x, y) {
    const distances = this.entry.details.map((_, index) => {
      const [itsX, itsY] = this.pixel(index);
      return Math.hypot(itsX - x, itsY - y);
    });
    const [least] = extent(distances);
    if (least >= REACH || distances.length === 0) return this.spriteAt(x, y);
    const [dotX, dotY] = this.pixel(distances.indexOf(least));
    return [...distances.keys()].filter((index) => {
      const [itsX, itsY] = this.pixel(index);
      return Math.hypot(itsX - dotX, itsY - dotY) < 0.75;
    });
  }

  /** @param {number} x @param {number} y @returns {number[]} The frontmost sprite that has a point, if there is one. */
  spriteAt(x, y) {
    const hits = [...this.sprites].filter(([, [left, top, right, bottom]]) => left <= x && x <= right && top <= y && y <= bottom);
    return hits.slice(-1).map(([index]) => index);
  }

  /** @param {number[] | undefined} objects Brings these into view with what they draw, or all. */
  fit(objects = undefined) {
    const [{ details }, { hasPictures }] = [this.entry, this];
    const corners = hasPictures ? this.scenery.corners(objects && new Set(objects)) : [];
    const positions = (objects ?? [...details.keys()]).map((index) => details[index].position).concat(corners);
    // A single object is shown with what is around it, which in a 2D game is measured in pixels.
    const surroundings = hasPictures ? 100 / this.scenery.density : 4;
    this.view.fit(positions, objects ? surroundings : 0);
    this.refresh();
  }

  frameSelection() {
    const { selected } = this;
    if (selected >= 0) this.fit(Array.from({ length: this.entry.ends[selected] - selected }, (_, below) => selected + below));
  }

  /** @param {number[]} matches */
  mark(matches) {
    this.marked = matches;
    if (matches.length > 0) this.fit(matches);
    else this.refresh();
  }

  /** @param {number} right In pixels. @param {number} down @param {number} zoom */
  move(right, down, zoom) {
    this.view.move(right, down, zoom);
    this.refresh();
  }

  /** @param {number} selected If it is out of view, the map moves to it. */
  select(selected) {
    this.selected = selected;
    const [x, y] = this.pixel(selected);
    if (this.view.has([x, y], 4)) this.redraw();
    else this.move(this.view.width / 2 - x, this.view.height / 2 - y, 1);
  }

  /** Draws all again, after a change of the view, the size or the colours. */
  refresh() {
    this.view.measure();
    this.isStale = true;
    this.redraw();
  }

  redraw() {
    cancelAnimationFrame(this.frame);
    this.frame = requestAnimationFrame(() => this.draw());
  }

  /** @param {HTMLCanvasElement} canvas Empties it, and gives it the map's size. @returns {CanvasRenderingContext2D} */
  pen(canvas) {
    canvas.width = Math.max(1, this.view.width * devicePixelRatio);
    canvas.height = Math.max(1, this.view.height * devicePixelRatio);
    const context = contextOf(canvas);
    context.scale(devicePixelRatio, devicePixelRatio);
    return context;
  }

  draw() {
    const { view } = this;
    const style = getComputedStyle(this.canvas);
    const color = (/** @type {string} */ name) => style.getPropertyValue(`--${name}`);
    if (this.isStale) {
      const ground = this.pen(byId("grid", HTMLCanvasElement));
      drawGrid(ground, view, color);
      if (this.hasPictures) this.scenery.draw(ground, view);
      this.sprites = this.hasPictures ? this.scenery.sprites(view) : new Map();
      this.visible = new Marks(this.pen(this.base), this, color).drawAll(this.marked);
      this.isStale = false;
    }
    const context = this.pen(this.canvas);
    context.drawImage(this.base, 0, 0, view.width, view.height);
    const marks = new Marks(context, this, color);
    if (this.selected >= 0) marks.drawSelection(this.selected);
    if (byId("names", HTMLInputElement).checked) marks.drawNames(this.visible);
  }
}

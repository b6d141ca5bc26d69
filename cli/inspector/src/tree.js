// The hierarchy. Only the rows in view have elements.

const ROW_HEIGHT = 22;

class Tree {
  /** @param {Entry} entry @param {(index: number, isByKey: boolean) => void} choose */
  constructor(entry, choose) {
    this.entry = entry;
    this.choose = choose;
    this.element = byId("tree", HTMLElement);
    this.isOpen = new Uint8Array(entry.objects.length).fill(entry.objects.length <= 200 ? 1 : 0);
    // An object that holds all the rest would be the only row.
    for (let index = 0; entry.ends[index] === entry.objects.length; index++) this.isOpen[index] = 1;
    /**
     * A search folds the tree in its own way, and leaves the usual folds for afterwards. `listsAll` is set for an object that was
     * opened by hand, which then shows all its children, and not only those on the way to a match.
     * @type {{isMatch: Uint8Array, hasMatch: Uint8Array, isOpen: Uint8Array, listsAll: Uint8Array} | undefined}
     */
    this.search = undefined;
    /** @type {number[]} */
    this.rows = [];
    this.selected = -1;
    this.element.scrollTop = 0;
    this.element.onscroll = () => this.draw();
    this.element.onkeydown = (event) => this.press(event);
    this.layOut();
  }

  /** @returns {Uint8Array} Which objects are open now. */
  get folds() {
    return this.search?.isOpen ?? this.isOpen;
  }

  /** @param {number} index @returns {boolean} Whether the search lets it show when its parent is open. */
  isListed(index) {
    const [{ search }, { parent }] = [this, this.entry.objects[index]];
    return !search || Boolean(search.hasMatch[index] || (parent !== null && search.listsAll[parent]));
  }

  layOut() {
    this.rows = [];
    for (let index = 0; index < this.isOpen.length; ) {
      const isListed = this.isListed(index);
      if (isListed) this.rows.push(index);
      index = isListed && this.folds[index] ? index + 1 : this.entry.ends[index];
    }
    this.draw();
  }

  /** @param {number[] | undefined} matches Shows only these with their ancestors, or all again. */
  narrow(matches) {
    const flags = () => new Uint8Array(this.isOpen.length);
    const search = (this.search = matches && { isMatch: flags(), hasMatch: flags(), isOpen: flags(), listsAll: flags() });
    const { objects } = this.entry;
    for (const match of matches ?? []) {
      if (!search) break;
      search.isMatch[match] = search.hasMatch[match] = 1;
      for (let at = objects[match].parent; at !== null && !search.isOpen[at]; at = objects[at].parent) search.hasMatch[at] = search.isOpen[at] = 1;
    }
    this.element.scrollTop = 0;
    this.layOut();
  }

  /** @param {number} index Selects an object, and brings it into view. */
  reveal(index) {
    this.selected = index;
    for (const ancestor of this.entry.lineage(index).slice(1)) this.folds[ancestor] = this.isOpen[ancestor] = 1;
    this.layOut();
    const [top, { scrollTop, clientHeight }] = [this.rows.indexOf(index) * ROW_HEIGHT, this.element];
    this.element.scrollTop = Math.max(Math.min(scrollTop, top), top + ROW_HEIGHT - clientHeight);
    this.draw();
  }

  /** @param {number} index */
  toggle(index) {
    this.folds[index] ^= 1;
    if (this.search) this.search.listsAll[index] = 1;
    this.layOut();
  }

  draw() {
    const holder = byId("rows", HTMLElement);
    holder.style.height = `${this.rows.length * ROW_HEIGHT}px`;
    const first = Math.max(0, Math.floor(this.element.scrollTop / ROW_HEIGHT) - 10);
    const inView = this.rows.slice(first, first + Math.ceil(this.element.clientHeight / ROW_HEIGHT) + 20);
    holder.replaceChildren(...inView.map((index, place) => this.row(index, first + place)));
    this.element.setAttribute("aria-activedescendant", inView.includes(this.selected) ? `row-${this.selected}` : "");
  }

  /** @param {number} index @param {number} place @returns {HTMLElement} */
  row(index, place) {
    const { entry } = this;
    const [object, hasChildren, isOpen] = [entry.objects[index], entry.ends[index] > index + 1, Boolean(this.folds[index])];
    const [home, isAside] = [entry.home(index).entry, object.inactive || (this.search && !this.search.isMatch[index])];
    const severities = object.diagnostics?.map((it) => entry.data.diagnostics[it].severity);
    const severity = severities?.includes("error") ? "error" : severities?.[0];
    const twist = make("span", { class: "twist", "aria-hidden": "true" }, hasChildren && (isOpen ? "▾" : "▸"));
    const state = { "aria-level": entry.depths[index] + 1, "aria-selected": String(index === this.selected) };
    const row = make("div", { role: "treeitem", id: `row-${index}`, ...state, ...(hasChildren && { "aria-expanded": String(isOpen) }) },
      twist,
      tinted(object.name && !isAside ? "name" : "name dim", entry.name(index)),
      severity ? tinted(severity, `⚠ ${severity}`) : tinted("warning", entry.hasTrouble[index] && !isOpen && "⚠ inside"),
      tinted("layer", object.parent === null && home !== entry.own.entry && home),
      object.prefab && make("span", { class: "prefab" }, make("i", { style: `background: ${prefabColor(object.prefab)}` }), object.prefab),
      tinted("out", object.key && `G:${object.key}`),
      tinted("in", object.part && "part"),
      tinted("dim", object.components?.join(", ")));
    row.style.top = `${place * ROW_HEIGHT}px`;
    row.style.paddingLeft = `${4 + entry.depths[index] * 16}px`;
    row.addEventListener("click", (event) => (event.target === twist ? this.toggle(index) : this.choose(index, false)));
    return row;
  }

  /** @param {KeyboardEvent} event */
  press(event) {
    const [index, place, page] = [this.selected, this.rows.indexOf(this.selected), Math.floor(this.element.clientHeight / ROW_HEIGHT)];
    const canFold = place >= 0 && this.entry.ends[index] > index + 1;
    /** @type {Record<string, number>} */
    const moves = {
      ArrowDown: place + 1, ArrowUp: place - 1, PageDown: place + page, PageUp: place - page, Home: 0, End: Infinity,
      ArrowRight: this.entry.ends[index] > index + 1 ? place + 1 : place,
      ArrowLeft: this.rows.indexOf(this.entry.objects[index]?.parent ?? index),
    };
    if (event.altKey || this.rows.length === 0) return;
    if (canFold && ["Enter", " ", this.folds[index] ? "ArrowLeft" : "ArrowRight"].includes(event.key)) this.toggle(index);
    else if (event.key in moves) this.choose(this.rows[Math.max(0, Math.min(this.rows.length - 1, moves[event.key]))], true);
    else return;
    event.preventDefault();
  }
}

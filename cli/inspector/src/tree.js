// The hierarchy. Only the rows in view have elements.

const ROW_HEIGHT = 22;

class Tree {
  /** @param {Entry} entry @param {(index: number) => void} choose */
  constructor(entry, choose) {
    this.entry = entry;
    this.choose = choose;
    this.element = byId("tree", HTMLElement);
    this.isOpen = new Uint8Array(entry.objects.length).fill(entry.objects.length <= 200 ? 1 : 0);
    /** @type {Uint8Array | undefined} During a search: 2 for a match, and 1 for its ancestors. */
    this.filter = undefined;
    /** @type {number[]} */
    this.rows = [];
    this.selected = -1;
    this.element.scrollTop = 0;
    this.element.onscroll = () => this.draw();
    this.element.onkeydown = (event) => this.press(event);
    this.layOut();
  }

  layOut() {
    this.rows = [];
    for (let index = 0; index < this.isOpen.length; index = this.isExpanded(index) ? index + 1 : this.entry.ends[index]) {
      if (this.filter?.[index] ?? true) this.rows.push(index);
    }
    this.draw();
  }

  /** @param {number} index @returns {boolean} */
  isExpanded(index) {
    return Boolean(this.filter ? this.filter[index] : this.isOpen[index]);
  }

  /** @param {number[] | undefined} matches Shows only these with their ancestors, or all again. */
  narrow(matches) {
    const filter = (this.filter = matches && new Uint8Array(this.isOpen.length));
    matches?.forEach((match) => {
      if (!filter) return;
      filter[match] = 2;
      for (let at = this.entry.objects[match].parent; at !== null && !filter[at]; at = this.entry.objects[at].parent) filter[at] = 1;
    });
    this.element.scrollTop = 0;
    this.layOut();
  }

  /** @param {number} index Selects an object, and brings it into view. */
  reveal(index) {
    this.selected = index;
    this.entry.lineage(index).slice(1).forEach((it) => (this.isOpen[it] = 1));
    this.layOut();
    const [top, { scrollTop, clientHeight }] = [this.rows.indexOf(index) * ROW_HEIGHT, this.element];
    this.element.scrollTop = Math.max(Math.min(scrollTop, top), top + ROW_HEIGHT - clientHeight);
    this.draw();
  }

  /** @param {number} index */
  toggle(index) {
    this.isOpen[index] ^= 1;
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
    const [object, hasChildren, isOpen] = [entry.objects[index], entry.ends[index] > index + 1, this.isExpanded(index)];
    const severities = object.diagnostics?.map((it) => entry.data.diagnostics[it].severity);
    const severity = severities?.includes("error") ? "error" : severities?.[0];
    const twist = make("span", { class: "twist", "aria-hidden": "true" }, hasChildren && (isOpen ? "▾" : "▸"));
    const state = { "aria-level": entry.depths[index] + 1, "aria-selected": String(index === this.selected) };
    const row = make("div", { role: "treeitem", id: `row-${index}`, ...state, ...(hasChildren && { "aria-expanded": String(isOpen) }) },
      twist,
      tinted(object.name && !object.inactive && this.filter?.[index] !== 1 ? "name" : "name dim", entry.name(index)),
      severity ? tinted(severity, `⚠ ${severity}`) : tinted("warning", entry.hasTrouble[index] && !isOpen && "⚠ inside"),
      tinted("prefab", object.prefab),
      tinted("out", object.key && `G:${object.key}`),
      tinted("in", object.part && "part"),
      tinted("dim", object.components?.join(", ")));
    row.style.top = `${place * ROW_HEIGHT}px`;
    row.style.paddingLeft = `${4 + entry.depths[index] * 16}px`;
    row.addEventListener("click", (event) => (event.target === twist ? this.toggle(index) : this.choose(index)));
    return row;
  }

  /** @param {KeyboardEvent} event */
  press(event) {
    const [index, place, page] = [this.selected, this.rows.indexOf(this.selected), Math.floor(this.element.clientHeight / ROW_HEIGHT)];
    const canFold = place >= 0 && !this.filter && this.entry.ends[index] > index + 1;
    /** @type {Record<string, number>} */
    const moves = {
      ArrowDown: place + 1, ArrowUp: place - 1, PageDown: place + page, PageUp: place - page, Home: 0, End: Infinity,
      ArrowRight: this.entry.ends[index] > index + 1 ? place + 1 : place,
      ArrowLeft: this.rows.indexOf(this.entry.objects[index]?.parent ?? index),
    };
    if (event.altKey || this.rows.length === 0) return;
    if (canFold && ["Enter", " ", this.isOpen[index] ? "ArrowLeft" : "ArrowRight"].includes(event.key)) this.toggle(index);
    else if (event.key in moves) this.choose(this.rows[Math.max(0, Math.min(this.rows.length - 1, moves[event.key]))]);
    else return;
    event.preventDefault();
  }
}

// One prefab or scene, as `scenebake inspect --json` prints it, and what follows from that.

/**
 * @typedef {{file: string, line: number, node?: string, property?: string}} Place
 * @typedef {{severity: string, code: string, location: Place | null, rendered: string}} Diagnostic
 * @typedef {{kind: string, entry: string, holder: number | null, location: Place}} Mention
 * @typedef {{name: string, guid: string, parent: number | null, id?: string, key?: string, prefab?: string,
 *   instantiator?: number, part?: boolean, inactive?: boolean, components?: string[], diagnostics?: number[]}} SceneObject
 * @typedef {{value: number, object?: number, list?: number, late?: string, broken?: boolean}} Reference
 * @typedef {{values: number, references?: Reference[]}} Listing
 * @typedef {{position: number[], values: number, references?: Reference[], reference?: string,
 *   written_parent?: number | null, reach: number, advice?: number, mentions?: Mention[]}} Details
 * @typedef {{component: string, number: number, field: string, text: string, set_by: string, location: Place | null}} Shown
 * @typedef {{entry: string, objects: SceneObject[], details: Details[], diagnostics: Diagnostic[], values: Shown[],
 *   value_lists: number[][], target_lists: number[][], advice: string[], mentions: Mention[], layers: string[],
 *   resource_values?: Listing}} EntryData
 */

class Entry {
  /** @param {EntryData} data */
  constructor(data) {
    this.data = data;
    this.objects = data.objects;
    this.details = data.details;
    this.depths = new Uint32Array(this.objects.length);
    /** The index after each object's last descendant. */
    this.ends = Uint32Array.from(this.objects, (_, index) => index + 1);
    /** Whether an object or a descendant has a diagnostic. */
    this.hasTrouble = this.objects.map((it) => Boolean(it.diagnostics));
    this.objects.forEach(({ parent }, index) => (this.depths[index] = parent === null ? 0 : this.depths[parent] + 1));
    for (let index = this.objects.length - 1; index >= 0; index--) {
      const parent = this.objects[index].parent;
      if (parent === null) continue;
      this.ends[parent] = Math.max(this.ends[parent], this.ends[index]);
      this.hasTrouble[parent] ||= this.hasTrouble[index];
    }
    /** @type {string[] | undefined} */
    this.searchTexts = undefined;
  }

  /** @param {number} index @returns {string} */
  name(index) {
    const { name, id, prefab, components } = this.objects[index];
    return name || `(${id ?? prefab?.split("/").pop() ?? components?.[0] ?? "unnamed"})`;
  }

  /**
   * An object, its parent, and so on.
   * @param {number} index
   * @param {boolean} asWritten Whether to follow the tree before `attach`, which references see.
   * @returns {number[]}
   */
  lineage(index, asWritten = false) {
    const all = [];
    for (let /** @type {number | null} */ at = index; at !== null; ) {
      all.push(at);
      /** @type {number | null | undefined} */
      const written = asWritten ? this.details[at].written_parent : undefined;
      at = written === undefined ? this.objects[at].parent : written;
    }
    return all;
  }

  /** @param {number} index @returns {string} */
  path(index) {
    return this.lineage(index).reverse().map((it) => this.name(it)).join("/");
  }

  /** @param {number} index @returns {Shown[]} */
  values(index) {
    return this.listed(this.details[index]);
  }

  /** @param {Listing} listing @returns {Shown[]} */
  listed({ values }) {
    return this.data.value_lists[values].map((it) => this.data.values[it]);
  }

  /** @param {Reference} reference @returns {number[]} */
  targets({ object, list }) {
    return object !== undefined ? [object] : list !== undefined ? this.data.target_lists[list] : [];
  }

  /** @param {number} index @returns {{holder: number, value: number}[]} */
  referrers(index) {
    const inList = this.data.target_lists.map((list) => list.includes(index));
    /** @type {{holder: number, value: number}[]} */
    const found = [];
    this.details.forEach(({ references }, holder) => references?.forEach(({ object, list, value }) => {
      if (object === index || (list !== undefined && inList[list])) found.push({ holder, value });
    }));
    return found;
  }

  /** @param {string} query @returns {number[]} What `@12`, `layer:3`, `G:key` or a path means. */
  select(query) {
    const all = [...this.objects.keys()];
    if (/^@\d+$/.test(query)) return all.filter((index) => `@${index}` === query);
    const layer = /^layer[: ]\s*(-?\d+)$/.exec(query)?.[1];
    const layerOf = (/** @type {number} */ index) => this.values(index).find((it) => !it.component && it.field === "layer")?.text ?? "0";
    if (layer !== undefined) return all.filter((index) => layerOf(index) === layer);
    if (!/^G:|\//.test(query)) return [];
    const pieces = query.toLowerCase().split("/").map((it) => it.trim()).filter(Boolean).reverse();
    const isNamed = (/** @type {number} */ index, /** @type {string} */ piece) =>
      piece === this.name(index).toLowerCase() || piece === `g:${this.objects[index].key?.toLowerCase()}`;
    // Each piece is any descendant of the one before.
    const isBelowAll = (/** @type {number} */ index) =>
      this.lineage(index, true).reduce((passed, at) => passed + Number(isNamed(at, pieces[passed])), 0) >= pieces.length;
    return all.filter((index) => isNamed(index, pieces[0]) && isBelowAll(index));
  }

  /** @param {Diagnostic} diagnostic @returns {number[]} The objects that it is about. */
  affectedBy({ code, location }) {
    const isSame = this.data.diagnostics.map((it) => it.code === code && JSON.stringify(it.location) === JSON.stringify(location));
    return isSame.includes(true) ? this.objects.flatMap((it, index) => (it.diagnostics?.some((own) => isSame[own]) ? [index] : [])) : [];
  }

  /** @param {string} query @returns {number[]} The objects that have each of its words. */
  search(query) {
    const exact = this.select(query.trim());
    if (exact.length > 0) return exact;
    this.searchTexts ??= this.objects.map((it) => [it.name, it.key, it.id, it.prefab, it.components].join("\n").toLowerCase());
    const [words, guid] = [query.toLowerCase().trim().split(/\s+/), query.toLowerCase().trim()];
    const matches = (/** @type {string} */ text, /** @type {number} */ index) =>
      words.every((word) => text.includes(word)) || this.objects[index].guid === guid;
    return this.searchTexts.flatMap((text, index) => (matches(text, index) ? [index] : []));
  }

  /**
   * What to write in a document for an object. Which texts find it is the compiler's word, in `reference` and `reach`.
   * @param {number} target
   * @param {number | undefined} holder
   * @returns {string | undefined}
   */
  referenceTo(target, holder) {
    const { reference, reach } = this.details[target];
    const [down, up] = [this.lineage(target, true), holder === undefined ? [] : this.lineage(holder, true)];
    const ups = up.findIndex((it) => down.includes(it));
    const steps = down.indexOf(up[ups]);
    if (ups < 0 || (steps > 0 && !(steps < 32 && (reach >> (steps - 1)) & 1))) return reference;
    const names = down.slice(0, steps).reverse().map((it) => this.objects[it].name).filter(Boolean);
    return JSON.stringify([...Array(ups).fill(".."), ...names].join("/") || ".");
  }
}

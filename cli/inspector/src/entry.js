// One prefab or scene, as `scenebake inspect --json` prints it, and what follows from that.

/**
 * @typedef {{file: string, line: number, node?: string, property?: string}} Place
 * @typedef {{severity: string, rendered: string}} Diagnostic
 * @typedef {{name: string, guid: string, parent: number | null, id?: string, key?: string, prefab?: string,
 *   instantiator?: number, part?: boolean, inactive?: boolean, components?: string[], diagnostics?: number[]}} SceneObject
 * @typedef {{value: number, object?: number, list?: number, late?: string, broken?: boolean}} Reference
 * @typedef {{position: number[], values: number, references?: Reference[], reference?: string,
 *   written_parent?: number | null, reach: number}} Details
 * @typedef {{component: string, number: number, field: string, text: string, set_by: string, location: Place | null}} Shown
 * @typedef {{entry: string, objects: SceneObject[], details: Details[], diagnostics: Diagnostic[], values: Shown[],
 *   value_lists: number[][], target_lists: number[][]}} EntryData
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
    return this.objects[index].name || "(unnamed)";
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
    return this.data.value_lists[this.details[index].values].map((it) => this.data.values[it]);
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

  /** @param {string} query @returns {number[]} The objects that have each of its words. */
  search(query) {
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

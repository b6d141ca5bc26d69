// One prefab or scene with its layers, as `scenebake inspect --json` prints it, and what follows from that.

/**
 * @typedef {{file: string, line: number, node?: string, property?: string}} Place
 * @typedef {{severity: string, code: string, location: Place | null, rendered: string}} Diagnostic
 * @typedef {{kind: string, entry: string, holder: number | null, location: Place}} Mention
 * @typedef {{name: string, guid: string, parent: number | null, id?: string, key?: string, prefab?: string,
 *   instantiator?: number, part?: boolean, inactive?: boolean, components?: string[], diagnostics?: number[]}} SceneObject
 * @typedef {{value: number, object?: number, list?: number, late?: string, foreseen?: [entry: string, object: number][],
 *   broken?: boolean}} Reference
 * @typedef {{values: number, references?: Reference[]}} Listing
 * @typedef {{position: number[], values: number, references?: Reference[], reference?: string,
 *   written_parent?: number | null, reach: number, advice?: number, mentions?: Mention[]}} Details
 * @typedef {{component: string, number: number, field: string, text: string, set_by: string, location: Place | null}} Shown
 * @typedef {{entry: string, objects: SceneObject[], details: Details[], diagnostics: Diagnostic[], values: Shown[],
 *   value_lists: number[][], target_lists: number[][], advice: string[], mentions: Mention[], layers: string[],
 *   levels?: string[], is_scene: boolean, is_data?: boolean, resource_values?: Listing,
 *   plane: "xy" | "xz", pictures: PictureData[], drawn: Drawn[]}} EntryData
 */

const UNNAMED = "(unnamed)";

class Entry {
  /** @param {EntryData} own @param {...EntryData} layers Their objects are numbered after its own. */
  constructor(own, ...layers) {
    this.own = own;
    this.parts = [own, ...layers];
    /** @type {Map<string, number>} The index of each part's first object. */
    this.starts = new Map();
    let start = 0;
    for (const part of this.parts) {
      this.starts.set(part.entry, start);
      start += part.objects.length;
    }
    const data = (this.data = layers.reduce(appendLayer, own));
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
    /** @type {Uint8Array | undefined} Whether another object has the same path. */
    this.sharesPath = undefined;
  }

  /** @param {number} index @returns {{entry: string, index: number}} The entry that an object is written in, and its index there. */
  home(index) {
    let home = { entry: this.own.entry, index };
    for (const [entry, start] of this.starts) if (start <= index) home = { entry, index: index - start };
    return home;
  }

  /** @param {string} entry @param {number} index @returns {number | undefined} The reverse of `home`. */
  indexOf(entry, index) {
    const start = this.starts.get(entry);
    return start === undefined ? undefined : start + index;
  }

  /** @param {number} index @returns {string | undefined} The prefab that it places, or else that it is a member of. */
  prefabOf(index) {
    const { prefab, instantiator } = this.objects[index];
    return prefab ?? (instantiator === undefined ? undefined : this.objects[instantiator].prefab);
  }

  /** @param {number} index @returns {string} */
  name(index) {
    const { name, id, prefab, components } = this.objects[index];
    // An id that is a GUID tells a reader nothing.
    const hint = (/^[\da-f-]{36}$/.test(id ?? "") ? undefined : id) ?? prefab?.split("/").pop() ?? components?.[0];
    return name || (hint === undefined ? UNNAMED : `(${hint})`);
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

  /** @param {number} index @returns {string} Its path, with what tells it from others that have the same. */
  title(index) {
    this.sharesPath ??= this.findSharedPaths();
    const home = this.home(index);
    const layer = home.entry === this.own.entry ? "" : ` in ${home.entry}`;
    return this.sharesPath[index] ? `${this.path(index)} @${home.index}${layer}` : this.path(index);
  }

  /** @returns {Uint8Array} */
  findSharedPaths() {
    /** @type {Map<string, number>} The first object with each path. A path goes by that of its parent, and a name. */
    const firsts = new Map();
    const [firstAlike, isShared] = [new Uint32Array(this.objects.length), new Uint8Array(this.objects.length)];
    this.objects.forEach(({ parent }, index) => {
      const path = `${parent === null ? "" : firstAlike[parent]}/${this.name(index)}`;
      const first = (firstAlike[index] = firsts.get(path) ?? index);
      firsts.set(path, first);
      if (first !== index) isShared[first] = isShared[index] = 1;
    });
    return isShared;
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
  targets({ object, list, foreseen }) {
    if (foreseen) return foreseen.flatMap((it) => this.indexOf(...it) ?? []);
    return object !== undefined ? [object] : list !== undefined ? this.data.target_lists[list] : [];
  }

  /** @param {number} index @returns {{holder: number, value: number}[]} */
  referrers(index) {
    const inList = this.data.target_lists.map((list) => list.includes(index));
    /** @type {{holder: number, value: number}[]} */
    const found = [];
    this.details.forEach(({ references }, holder) => references?.forEach((reference) => {
      const { list, value } = reference;
      if (list === undefined ? this.targets(reference).includes(index) : inList[list]) found.push({ holder, value });
    }));
    return found;
  }

  /** @param {Diagnostic} diagnostic @returns {number[]} Those of its own objects that it is about. */
  affectedBy({ code, location }) {
    const isSame = this.own.diagnostics.map((it) => it.code === code && JSON.stringify(it.location) === JSON.stringify(location));
    return isSame.includes(true) ? this.own.objects.flatMap((it, index) => (it.diagnostics?.some((own) => isSame[own]) ? [index] : [])) : [];
  }

  /**
   * What to write in a document for an object. Which texts find it is the compiler's word, in `reference` and `reach`.
   * @param {number} target
   * @param {number | undefined} holder
   * @returns {string | undefined}
   */
  referenceTo(target, holder) {
    if (holder === undefined) return this.details[target].reference;
    // Only a key leads from one layer into another.
    if (this.home(holder).entry !== this.home(target).entry) return this.referenceByKey(target);
    const path = this.pathFrom(target, holder);
    return path === undefined ? this.details[target].reference : JSON.stringify(path);
  }

  /** @param {number} target @returns {string | undefined} */
  referenceByKey(target) {
    const keyed = this.lineage(target, true).find((it) => /^[^/]+$/.test(this.objects[it].key ?? ""));
    if (keyed === undefined) return undefined;
    const below = keyed === target ? "" : this.pathFrom(target, keyed);
    return below === undefined ? undefined : JSON.stringify([`G:${this.objects[keyed].key}`, below].filter(Boolean).join("/"));
  }

  /** @param {number} target @param {number} holder @returns {string | undefined} A path that is sure to find the target. */
  pathFrom(target, holder) {
    const [down, up] = [this.lineage(target, true), this.lineage(holder, true)];
    const ups = up.findIndex((it) => down.includes(it));
    const steps = down.indexOf(up[ups]);
    if (ups < 0 || (steps > 0 && !(steps < 32 && (this.details[target].reach >> (steps - 1)) & 1))) return undefined;
    const names = down.slice(0, steps).reverse().map((it) => this.objects[it].name).filter(Boolean);
    return [...Array(ups).fill(".."), ...names].join("/") || ".";
  }
}

// The page's state. The address holds the entry and the object, so links and the browser's history work.

class Page {
  constructor() {
    /** @type {Overview} */
    this.overview = JSON.parse(byId("overview", HTMLElement).textContent);
    /** @type {[name: string, isScene: boolean, objects: number, diagnostics: number, isData: boolean][]} */
    this.listing = JSON.parse(byId("listing", HTMLElement).textContent);
    /** @type {Map<string, Entry>} */
    this.parsed = new Map();
    /** @type {[Entry, number] | undefined} The first match of a search that finds something only in a layer. */
    this.inLayer = undefined;
    this.picker = byId("entries", HTMLSelectElement);
    this.search = byId("search", HTMLInputElement);
    /** @type {{entry: Entry, tree: Tree, map: MapView, holder?: number} | undefined} */
    this.shown = undefined;
    this.tab = this.listing.length > 0 ? "object" : "diagnostics";
    for (const label of ["Scenes", "Prefabs", "Data"]) {
      const members = this.listing.filter(([, isScene, , , isData]) => (isData ? "Data" : isScene ? "Scenes" : "Prefabs") === label);
      const group = this.picker.appendChild(make("optgroup", { label }));
      group.hidden = members.length === 0;
      members.forEach(([name, , count]) => group.append(new Option(`${name} (${count})`, name)));
    }
    byId("tab-diagnostics", HTMLElement).append(` (${this.overview.diagnostics.length})`);
    this.listen();
    this.follow();
  }

  listen() {
    this.picker.onchange = () => (location.hash = address(this.picker.value, 0));
    this.search.oninput = () => this.narrow();
    this.search.onkeydown = ({ key }) => {
      const first = this.shown?.tree.filter?.indexOf(2) ?? -1;
      if (key !== "Enter" && key !== "ArrowDown") return;
      if (first >= 0) this.choose(first);
      else if (this.inLayer) location.hash = objectAddress(...this.inLayer);
      this.shown?.tree.element.focus();
    };
    for (const tab of byId("tabs", HTMLElement).querySelectorAll("button")) tab.onclick = () => this.showTab(tab.id.replace("tab-", ""));
    addEventListener("hashchange", () => this.follow());
    const redraw = () => {
      this.shown?.tree.draw();
      this.shown?.map.move(0, 0, 1);
    };
    addEventListener("resize", redraw);
    document.querySelectorAll(".split").forEach((it) => it instanceof HTMLElement && resizeBy(it, redraw));
    /** @type {Record<string, () => void>} */
    const shortcuts = {
      "/": () => this.search.select(), t: () => this.shown?.tree.element.focus(),
      c: () => this.copy(), h: () => this.hold(), n: () => this.nextProblem(), f: () => this.shown?.map.frameSelection(),
    };
    addEventListener("keydown", (event) => {
      const isTyping = event.target instanceof HTMLInputElement || event.target instanceof HTMLSelectElement;
      if (isTyping || event.ctrlKey || event.metaKey || event.altKey || !(event.key in shortcuts)) return;
      event.preventDefault();
      shortcuts[event.key]();
    });
  }

  /** @param {string} name @returns {Entry | undefined} */
  entry(name) {
    const number = this.listing.findIndex((it) => it[0] === name);
    if (number >= 0 && !this.parsed.has(name)) this.parsed.set(name, new Entry(JSON.parse(byId(`entry-${number}`, HTMLElement).textContent)));
    return this.parsed.get(name);
  }

  /** Shows what the address names, or else the largest scene. */
  follow() {
    const [, wanted, object] = /^#(.*)@([\da-f-]+)$/.exec(location.hash) ?? [];
    const largest = [...this.listing].sort((a, b) => Number(b[1]) - Number(a[1]) || b[2] - a[2])[0];
    const listed = this.listing.find(([name]) => encodeURIComponent(name) === wanted) ?? largest;
    const entry = listed && this.entry(listed[0]);
    if (entry && entry !== this.shown?.entry) {
      const choose = (/** @type {number} */ index) => this.choose(index);
      cancelAnimationFrame(this.shown?.map.frame ?? 0);
      this.shown = { entry, tree: new Tree(entry, choose), map: new MapView(entry, choose) };
      [this.picker.value, this.search.value, document.title] = [listed[0], "", `${listed[0]} · scenebake`];
      this.say("");
    }
    const index = entry?.objects.findIndex(({ guid }, index) => guid === object || String(index) === object) ?? -1;
    if (object && index < 0) this.say("The object in the address is gone.");
    if (listed?.[2]) this.choose(Math.max(index, 0), true);
    else this.showTab(this.tab);
    if (document.activeElement === document.body) this.shown?.tree.element.focus();
  }

  /** @param {number} index @param {boolean} isFollowed Whether the history has this step already. */
  choose(index, isFollowed = false) {
    if (!this.shown) return;
    const { entry, tree, map } = this.shown;
    if (tree.filter && !tree.filter[index]) {
      this.search.value = "";
      this.narrow();
    }
    tree.reveal(index);
    map.show(index);
    const hash = objectAddress(entry, index);
    history[isFollowed || hash === location.hash ? "replaceState" : "pushState"](null, "", hash);
    this.showTab("object");
  }

  narrow() {
    const matches = this.search.value.trim() ? this.shown?.entry.search(this.search.value) : undefined;
    this.shown?.tree.narrow(matches);
    if (!matches && this.shown && this.shown.tree.selected >= 0) this.shown.tree.reveal(this.shown.tree.selected);
    this.shown?.map.mark(matches ?? []);
    this.say(matches ? `${matches.length} found` : "");
    this.inLayer = undefined;
    if (matches) this.searchLayers();
  }

  searchLayers() {
    const layers = new Set(this.shown?.entry.data.layers);
    for (const name of layers) {
      const layer = this.entry(name);
      const matches = layer?.search(this.search.value) ?? [];
      layer?.data.layers.forEach((inner) => layers.add(inner));
      if (!layer || matches.length === 0) continue;
      this.inLayer ??= [layer, matches[0]];
      byId("status", HTMLElement).append(", ", make("a", { href: objectAddress(layer, matches[0]) }, `${matches.length} in the layer ${name}`));
    }
  }

  /** @param {Diagnostic} diagnostic @returns {[Entry, number][]} Its objects in every entry. */
  affectedBy(diagnostic) {
    const troubled = this.listing.flatMap(([name, , , count]) => (count > 0 && this.entry(name)) || []);
    return troubled.flatMap((entry) => entry.affectedBy(diagnostic).map((index) => /** @type {[Entry, number]} */ ([entry, index])));
  }

  /** @param {string} tab */
  showTab(tab) {
    this.tab = tab;
    const [{ shown, overview }, panel] = [this, byId("panel", HTMLElement)];
    const has = (/** @type {string} */ name) => this.listing.some((it) => it[0] === name);
    const actions = { copy: () => this.copy(), hold: () => this.hold(), has };
    const content = tab === "sizes" ? sizesPanel(overview, shown?.entry)
      : tab === "diagnostics" ? diagnosticsPanel(overview, (it) => this.affectedBy(it))
      : tab === "resources" ? resourcesPanel(shown?.entry)
      : shown && shown.tree.selected >= 0 ? objectPanel(shown.entry, shown.tree.selected, shown.holder, actions) : [];
    const hadFocus = panel.contains(document.activeElement);
    panel.replaceChildren(make("div", {}, ...content));
    if (hadFocus) panel.focus();
    for (const it of byId("tabs", HTMLElement).children) it.setAttribute("aria-pressed", String(it.id === `tab-${tab}`));
  }

  copy() {
    const { shown } = this;
    const text = shown && shown.tree.selected >= 0 && shown.entry.referenceTo(shown.tree.selected, shown.holder);
    if (!text) return this.say("No text finds just this object.");
    copyText(text);
  }

  hold() {
    if (!this.shown || this.shown.tree.selected < 0) return;
    this.shown.holder = this.shown.holder === this.shown.tree.selected ? undefined : this.shown.tree.selected;
    this.showTab("object");
  }

  nextProblem() {
    const [objects, selected] = [this.shown?.entry.objects ?? [], this.shown?.tree.selected ?? -1];
    const next = [selected, -1].map((after) => objects.findIndex((it, index) => index > after && it.diagnostics)).find((it) => it >= 0);
    if (next === undefined) this.say("No object here has a diagnostic.");
    else this.choose(next);
  }

  /** @param {string} text */
  say(text) {
    byId("status", HTMLElement).textContent = text;
  }
}

new Page();

// The page's state. The address holds the entry and the object, so links and the browser's history work.

/** How many steps of the history keep their panel as it was left. */
const MOST_KEPT_STEPS = 50;

/** @typedef {{tab: string, content: HTMLElement, scrollTop: number, focused?: Element | null}} PanelState */

class Page {
  /** @param {Images} images */
  constructor(images) {
    this.images = images;
    /** @type {Overview} */
    this.overview = JSON.parse(byId("overview", HTMLElement).textContent);
    /** @type {[name: string, isScene: boolean, objects: number, diagnostics: number, isData: boolean][]} */
    this.listing = JSON.parse(byId("listing", HTMLElement).textContent);
    this.numbers = new Map(this.listing.map(([name], number) => [name, number]));
    /** @type {Map<string, EntryData>} */
    this.parsed = new Map();
    /** @type {Map<string, Entry>} */
    this.entries = new Map();
    /** @type {Map<number, PanelState>} By the number that a step of the history has as its state. */
    this.steps = new Map();
    /** Steps from before a reload keep their numbers, so these start from the time. */
    this.lastStep = Date.now() * 1000;
    /** @type {PanelState | undefined} */
    this.panel = undefined;
    /** @type {PanelState | undefined} This list is the same in every entry, and so is made once. */
    this.diagnosticsPanel = undefined;
    /** @type {Links} */
    this.links = {
      entry: (name) => (this.numbers.has(name) ? make("a", { href: address(name, 0) }, name) : name),
      object: (name, index) => this.linkToObject(name, index),
    };
    this.picker = byId("entries", HTMLSelectElement);
    this.search = byId("search", HTMLInputElement);
    /** @type {{entry: Entry, tree: Tree, map: MapView, holder?: number} | undefined} */
    this.shown = undefined;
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
    this.picker.onchange = () => this.go(address(this.picker.value, 0));
    this.search.oninput = () => this.narrow();
    this.search.onkeydown = ({ key }) => {
      const first = this.shown?.tree.search?.isMatch.indexOf(1) ?? -1;
      if (key !== "Enter" && key !== "ArrowDown") return;
      if (first >= 0) this.choose(first);
      this.shown?.tree.element.focus();
    };
    for (const tab of byId("tabs", HTMLElement).querySelectorAll("button")) tab.onclick = () => this.showTab(tab.id.replace("tab-", ""));
    addEventListener("popstate", () => this.follow());
    // The browser would ignore a link to the address that it has already, as from a diagnostic to the selected object.
    addEventListener("click", (event) => {
      const href = event.target instanceof Element ? event.target.closest("a")?.getAttribute("href") : undefined;
      if (!href?.startsWith("#") || event.ctrlKey || event.metaKey || event.shiftKey) return;
      event.preventDefault();
      this.go(href);
    });
    const redraw = () => {
      this.shown?.tree.draw();
      this.shown?.map.refresh();
    };
    addEventListener("resize", redraw);
    matchMedia("(prefers-color-scheme: dark)").addEventListener("change", redraw);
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

  /** @param {string} name @returns {EntryData | undefined} */
  data(name) {
    const number = this.numbers.get(name);
    if (number !== undefined && !this.parsed.has(name)) this.parsed.set(name, JSON.parse(byId(`entry-${number}`, HTMLElement).textContent));
    return this.parsed.get(name);
  }

  /** @param {string} name @returns {Entry | undefined} */
  entry(name) {
    if (this.numbers.has(name) && !this.entries.has(name)) {
      const [own, ...layers] = withLayers(name, (it) => this.data(it));
      this.entries.set(name, new Entry(own, ...layers));
    }
    return this.entries.get(name);
  }

  /** @param {string} name @param {number} index @returns {Content} */
  linkToObject(name, index) {
    const entry = this.entry(name);
    return entry ? make("a", { href: objectAddress(entry, index) }, `${name} › ${entry.title(index)}`) : `${name} @${index}`;
  }

  /** @param {string} hash */
  go(hash) {
    history.pushState(null, "", hash);
    this.follow();
  }

  /** Shows what the address names, or else the largest scene. A step that was seen before gets its panel back. */
  follow() {
    const [, wanted, object] = /^#(.*)@([\da-f-]+)$/.exec(location.hash) ?? [];
    const largest = [...this.listing].sort((a, b) => Number(b[1]) - Number(a[1]) || b[2] - a[2])[0];
    const listed = this.listing.find(([name]) => encodeURIComponent(name) === wanted) ?? largest;
    const entry = listed && this.entry(listed[0]);
    if (entry && entry !== this.shown?.entry) this.showEntry(entry);
    const index = entry?.objects.findIndex(({ guid }, index) => guid === object || String(index) === object) ?? -1;
    const hasObjects = Boolean(entry?.objects.length);
    if (object && index < 0 && hasObjects) this.say("The object in the address is gone.");
    if (hasObjects) this.select(Math.max(index, 0));
    const kept = this.steps.get(history.state);
    if (kept) this.showPanel(kept);
    else this.takeStep("replaceState", !entry ? "diagnostics" : hasObjects ? "object" : "resources");
    if (document.activeElement === document.body) this.shown?.tree.element.focus();
  }

  /** @param {Entry} entry */
  showEntry(entry) {
    cancelAnimationFrame(this.shown?.map.frame ?? 0);
    const tree = new Tree(entry, (index, isByKey) => this.choose(index, isByKey));
    this.shown = { entry, tree, map: new MapView(entry, this.images, (index) => this.choose(index)) };
    const name = entry.own.entry;
    [this.picker.value, this.search.value, document.title] = [name, "", `${name} · scenebake`];
    this.say("");
  }

  /** @param {number} index @param {boolean} isInPassing Whether it takes the place of the last step of the history. */
  choose(index, isInPassing = false) {
    const isSame = index === this.shown?.tree.selected;
    this.select(index);
    this.takeStep(isInPassing || isSame ? "replaceState" : "pushState", "object");
  }

  /** @param {number} index */
  select(index) {
    if (!this.shown) return;
    const { tree, map } = this.shown;
    if (!tree.isListed(index)) {
      this.search.value = "";
      this.narrow();
    }
    tree.reveal(index);
    map.select(index);
  }

  /** @param {"pushState" | "replaceState"} how Puts the selection into the history. @param {string} tab */
  takeStep(how, tab) {
    const { shown } = this;
    if (how === "replaceState") this.steps.delete(history.state);
    history[how](++this.lastStep, "", shown && shown.tree.selected >= 0 ? objectAddress(shown.entry, shown.tree.selected) : undefined);
    this.showTab(tab);
  }

  narrow() {
    if (!this.shown) return;
    const { entry, tree, map, holder } = this.shown;
    const query = this.search.value.trim();
    const matches = query ? search(entry, query, holder) : undefined;
    tree.narrow(matches);
    if (!matches && tree.selected >= 0) tree.reveal(tree.selected);
    map.mark(matches ?? []);
    this.say(matches ? `${matches.length} found` : "");
  }

  /** @param {Diagnostic} diagnostic @returns {[Entry, number][]} Its objects in every entry. */
  affectedBy(diagnostic) {
    const troubled = this.listing.flatMap(([name, , , count]) => (count > 0 && this.entry(name)) || []);
    return troubled.flatMap((entry) => entry.affectedBy(diagnostic).map((index) => /** @type {[Entry, number]} */ ([entry, index])));
  }

  /** @param {string} tab */
  showTab(tab) {
    const fresh = () => ({ tab, content: make("div", {}, ...this.contentOf(tab)), scrollTop: 0 });
    this.showPanel(tab === "diagnostics" ? (this.diagnosticsPanel ??= fresh()) : fresh());
  }

  /** @param {string} tab @returns {Content[]} */
  contentOf(tab) {
    const { shown, overview, links } = this;
    if (tab === "sizes") return sizesPanel(overview, shown?.entry, links);
    if (tab === "diagnostics") return diagnosticsPanel(overview, (it) => this.affectedBy(it));
    if (tab === "resources") return resourcesPanel(shown?.entry, (name) => this.entry(name), links);
    if (tab === "uses") return usesPanel(shown?.entry, links);
    if (!shown || shown.tree.selected < 0) return [];
    return objectPanel(shown.entry, shown.tree.selected, shown.holder, { copy: () => this.copy(), hold: () => this.hold() }, links);
  }

  /** @param {PanelState} state Shows it as it was left, and keeps it for this step of the history. */
  showPanel(state) {
    const element = byId("panel", HTMLElement);
    const hadFocus = element.contains(document.activeElement);
    if (this.panel) Object.assign(this.panel, { scrollTop: element.scrollTop, focused: hadFocus ? document.activeElement : null });
    this.panel = state;
    element.replaceChildren(state.content);
    element.scrollTop = state.scrollTop;
    if (hadFocus) (state.focused instanceof HTMLElement ? state.focused : element).focus({ preventScroll: true });
    for (const it of byId("tabs", HTMLElement).children) it.setAttribute("aria-pressed", String(it.id === `tab-${state.tab}`));
    this.steps.set(history.state, state);
    if (this.steps.size > MOST_KEPT_STEPS) this.steps.delete([...this.steps.keys()][0]);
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

const images = new Images();
images.load(() => new Page(images));

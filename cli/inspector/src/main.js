// The page's state. The address holds the entry and the object, so links and the browser's history work.

class Page {
  constructor() {
    /** @type {Overview} */
    this.overview = JSON.parse(byId("overview", HTMLElement).textContent);
    /** @type {[name: string, isScene: boolean, objects: number][]} */
    this.listing = JSON.parse(byId("listing", HTMLElement).textContent);
    this.picker = byId("entries", HTMLSelectElement);
    this.search = byId("search", HTMLInputElement);
    /** @type {{entry: Entry, tree: Tree, map: MapView, holder?: number} | undefined} */
    this.shown = undefined;
    this.tab = this.listing.length > 0 ? "object" : "diagnostics";
    for (const [label, isScene] of Object.entries({ Scenes: true, Prefabs: false })) {
      const group = this.picker.appendChild(make("optgroup", { label }));
      this.listing.filter((it) => it[1] === isScene).forEach(([name, , count]) => group.append(new Option(`${name} (${count})`, name)));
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
      this.shown?.tree.element.focus();
    };
    for (const tab of byId("tabs", HTMLElement).querySelectorAll("button")) tab.onclick = () => this.showTab(tab.id.replace("tab-", ""));
    addEventListener("hashchange", () => this.follow());
    addEventListener("resize", () => {
      this.shown?.tree.draw();
      this.shown?.map.move(0, 0, 1);
    });
    /** @type {Record<string, () => void>} */
    const shortcuts = {
      "/": () => this.search.select(), t: () => this.shown?.tree.element.focus(),
      c: () => this.copy(), h: () => this.hold(), n: () => this.nextProblem(),
    };
    addEventListener("keydown", (event) => {
      const isTyping = event.target instanceof HTMLInputElement || event.target instanceof HTMLSelectElement;
      if (isTyping || event.ctrlKey || event.metaKey || event.altKey || !(event.key in shortcuts)) return;
      event.preventDefault();
      shortcuts[event.key]();
    });
  }

  /** Shows what the address names, or else the largest scene. */
  follow() {
    const [, wanted, index] = /^#(.*)@(\d+)$/.exec(location.hash) ?? [];
    const largest = [...this.listing].sort((a, b) => Number(b[1]) - Number(a[1]) || b[2] - a[2])[0];
    const listed = this.listing.find(([name]) => encodeURIComponent(name) === wanted) ?? largest;
    if (listed && listed[0] !== this.shown?.entry.data.entry) {
      const entry = new Entry(JSON.parse(byId(`entry-${this.listing.indexOf(listed)}`, HTMLElement).textContent));
      const choose = (/** @type {number} */ index) => this.choose(index);
      cancelAnimationFrame(this.shown?.map.frame ?? 0);
      this.shown = { entry, tree: new Tree(entry, choose), map: new MapView(entry, choose) };
      [this.picker.value, this.search.value, document.title] = [listed[0], "", `${listed[0]} · scenebake`];
      this.say("");
    }
    if (listed?.[2]) this.choose(Math.min(Number(index ?? 0), listed[2] - 1));
    else this.showTab(this.tab);
    if (document.activeElement === document.body) this.shown?.tree.element.focus();
  }

  /** @param {number} index */
  choose(index) {
    if (!this.shown) return;
    const { entry, tree, map } = this.shown;
    if (tree.filter && !tree.filter[index]) {
      this.search.value = "";
      this.narrow();
    }
    tree.reveal(index);
    map.show(index);
    history.replaceState(null, "", address(entry.data.entry, index));
    this.showTab("object");
  }

  narrow() {
    const matches = this.search.value.trim() ? this.shown?.entry.search(this.search.value) : undefined;
    this.shown?.tree.narrow(matches);
    if (!matches && this.shown && this.shown.tree.selected >= 0) this.shown.tree.reveal(this.shown.tree.selected);
    this.say(matches ? `${matches.length} found` : "");
  }

  /** @param {string} tab */
  showTab(tab) {
    this.tab = tab;
    const [{ shown, overview }, panel] = [this, byId("panel", HTMLElement)];
    const has = (/** @type {string} */ name) => this.listing.some((it) => it[0] === name);
    const actions = { copy: () => this.copy(), hold: () => this.hold(), has };
    const content = tab === "sizes" ? sizesPanel(overview, shown?.entry)
      : tab === "diagnostics" ? diagnosticsPanel(overview, shown?.entry)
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
    // A page that is served over plain HTTP has no clipboard.
    const written = navigator.clipboard?.writeText(text) ?? Promise.reject();
    written.then(() => this.say(`Copied ${text}`), () => this.say(`The browser refused to copy. The text is ${text}`));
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

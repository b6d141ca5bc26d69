// What is shown below the map: an object, a scene's resources, what uses an entry, or the diagnostics.

/**
 * @typedef {{entry: string, bytes: number, parts: [string, number][]}} EntrySize
 * @typedef {{diagnostics: Diagnostic[], pack: {bytes: number, entries: EntrySize[]} | null}} Overview
 * @typedef {{entry: (name: string) => Content, object: (entry: string, index: number) => Content}} Links
 *   Links into other entries. For one that is not in the page, they are plain text.
 */

/** The field of an object that says where it is written. */
const WRITTEN = "(written)";
/** How many of a component's fields that no document states are listed without a click. */
const MOST_DEFAULTS = 4;

/** @param {string} entry @param {number | string} object Its index or its GUID. @returns {string} */
function address(entry, object) {
  return `#${encodeURIComponent(entry)}@${object}`;
}

/** @param {Entry} entry @param {number} index @returns {string} It holds for as long as the object keeps its GUID. */
function objectAddress(entry, index) {
  return address(entry.data.entry, entry.objects[index].guid);
}

/** @param {Entry} entry @param {number} index @returns {HTMLElement} */
function objectLink(entry, index) {
  return make("a", { href: objectAddress(entry, index) }, entry.title(index));
}

/** @param {Diagnostic} diagnostic @returns {HTMLElement} */
function diagnosticBlock({ severity, rendered, location }) {
  return make("div", {}, make("pre", { class: severity }, rendered), location ? placeLabel(location) : undefined);
}

/** @param {Place} place @returns {HTMLElement} A click copies it, and its arrow opens it in VS Code. */
function placeLabel({ file, line, node, property }) {
  const name = file.slice(file.lastIndexOf("/") + 1);
  const text = node === undefined ? `${name}:${line}` : [name, node.split(" › ").pop(), property].filter(Boolean).join(" › ");
  const copy = button(text, () => copyText(node === undefined ? `${file}:${line}` : file));
  Object.assign(copy, { className: "place", title: node === undefined ? `Copy ${file}` : `${node}\nCopy ${file}` });
  const path = node === undefined && pathOnDisk(file);
  return make("span", {}, copy, " ", path && make("a", { class: "open", href: `vscode://file${path}:${line}`, title: "Open in VS Code" }, "↗"));
}

/** @param {string} file @returns {string | undefined} Its absolute path as a URL has it. A page from a server cannot tell that of a relative one. */
function pathOnDisk(file) {
  const isAbsolute = /^(\/|[a-z]:)/i.test(file);
  if (!isAbsolute && location.protocol !== "file:") return undefined;
  const base = isAbsolute ? "/" : `./${JSON.parse(byId("base", HTMLElement).textContent)}/`;
  const path = `${base}${file}`.replace(/\/+/g, "/").split("/").map(encodeURIComponent).join("/");
  return new URL(path, location.href).pathname;
}

/** @param {Mention} mention @param {Links} links @returns {Content[]} */
function mentionItem({ kind, entry, holder, location }, links) {
  return [tinted("in", "← "), holder === null ? links.entry(entry) : links.object(entry, holder), tinted("dim", ` ${kind} `), placeLabel(location)];
}

/** @param {number[]} widths In per cent. @returns {HTMLElement} */
function table(widths) {
  return make("table", {}, make("colgroup", {}, ...widths.map((width) => make("col", { style: `width: ${width}%` }))));
}

/** @param {...Content} cells @returns {HTMLElement} */
function tableRow(...cells) {
  return make("tr", {}, ...cells.map((cell) => make("td", {}, cell)));
}

/** @param {string} label @param {Content[]} cells @param {() => HTMLElement[]} rows @returns {HTMLElement} A row that a click replaces with those. */
function foldedRows(label, cells, rows) {
  const opener = button(`▸ ${label}`, () => {
    const all = rows();
    for (const it of all) row.before(it);
    row.remove();
    (all[0].querySelector("a") ?? byId("panel", HTMLElement)).focus({ preventScroll: true });
  });
  opener.className = "more";
  const row = cells.length > 0 ? tableRow(opener, ...cells) : make("tr", {}, make("td", { colspan: 3 }, opener));
  return row;
}

/** @param {Entry} entry @param {Reference[]} references @param {Links} links @returns {Content} */
function targetList(entry, references, links) {
  const items = references.flatMap((/** @type {Reference} */ it) => {
    if (it.broken) return [() => tinted("error", "finds nothing")];
    const targets = entry.targets(it);
    if (targets.length > 0 || it.late === undefined) return targets.map((target) => () => objectLink(entry, target));
    if (!it.foreseen) return [() => tinted("dim", `${it.late} is bound later`)];
    return it.foreseen.map((target) => () => make("span", {}, links.object(...target), tinted("dim", " while that is loaded")));
  });
  return items.length > 0 && longList(items, (item) => [tinted("out", "→ "), item()]);
}

/** @param {Entry} entry @param {Listing} listing @param {Links} links @returns {HTMLElement} */
function valueTable(entry, listing, links) {
  /** @type {Map<string, [place: number, value: Shown][]>} */
  const components = new Map();
  for (const [place, value] of entry.listed(listing).entries()) {
    const key = `${value.number} ${value.component}`;
    if (value.field !== WRITTEN && !components.get(key)?.push([place, value])) components.set(key, [[place, value]]);
  }
  /** @param {[number, Shown]} value */
  const row = ([place, { field, text, set_by, location }]) => {
    const references = listing.references?.filter((it) => it.value === place) ?? [];
    const value = make("div", {}, make("code", { class: "value" }, text), targetList(entry, references, links));
    return tableRow(field, value, make("span", { class: location ? "" : "dim" }, `${set_by} `, location ? placeLabel(location) : undefined));
  };
  const element = table([25, 43, 32]);
  for (const values of components.values()) {
    element.append(make("tr", {}, make("th", { colspan: 3 }, values[0][1].component || "Object")));
    // An engine's components have dozens of fields, among which the few stated ones would get lost.
    const defaults = values.filter(([, it]) => !it.location);
    const isFolded = defaults.length > MOST_DEFAULTS;
    element.append(...values.filter(([, it]) => it.location || !isFolded).map(row));
    if (isFolded) element.append(foldedRows(`${defaults.length} fields with Rust's defaults`, [], () => defaults.map(row)));
  }
  return element;
}

/**
 * @param {Entry} entry
 * @param {number} index
 * @param {number | undefined} holder
 * @param {{copy: () => void, hold: () => void}} actions
 * @param {Links} links
 * @returns {Content[]}
 */
function objectPanel(entry, index, holder, actions, links) {
  const { guid, id, prefab, instantiator, diagnostics = [] } = entry.objects[index];
  const home = entry.home(index);
  const statements = entry.values(index).filter((it) => it.field === WRITTEN);
  return [
    make("h2", {}, entry.path(index), tinted("dim", ` @${home.index}`)),
    make("p", {},
      tinted("dim", id && id !== guid ? `${guid}, id ${id} ` : `${guid} `),
      home.entry !== entry.own.entry && make("span", {}, "· in ", links.entry(home.entry), " "),
      prefab && make("span", {}, "· places ", links.entry(prefab), " "),
      instantiator !== undefined && make("span", {}, "· member of ", objectLink(entry, instantiator))),
    !(entry.own.is_data && index === 0) && referenceLine(entry, index, holder, actions),
    ...diagnostics.map((it) => diagnosticBlock(entry.data.diagnostics[it])),
    valueTable(entry, entry.details[index], links),
    ...referrerLists(entry, index, links),
    statements.length > 0 && make("h3", {}, "Written in"),
    make("div", {}, ...statements.map(({ set_by, location }) => make("div", {}, `${set_by} `, location ? placeLabel(location) : undefined))),
  ];
}

/** @param {Entry} entry @param {number} index @param {number | undefined} holder @param {{copy: () => void, hold: () => void}} actions @returns {HTMLElement} */
function referenceLine(entry, index, holder, actions) {
  const [reference, home] = [entry.referenceTo(index, holder), entry.home(index).entry];
  const copy = button("Copy reference", actions.copy);
  copy.disabled = reference === undefined;
  const advice = holder !== undefined && entry.home(holder).entry !== home
    ? "Only a key leads into another layer, so give this object one."
    : `No text finds just this object. Choose a holder near it, or give an id to ${entry.data.advice[entry.details[index].advice ?? 0]}.`;
  const use = holder !== undefined ? ` for a component on ${entry.path(holder)}` : home !== entry.own.entry && ` for a component in ${home}`;
  return make("p", {}, copy, " ", button(holder === index ? "Drop the holder" : "Use as holder", actions.hold), " ",
    reference === undefined ? tinted("dim", advice) : make("code", { id: "reference" }, reference),
    tinted("dim", reference !== undefined && use));
}

/** @param {Entry} entry @param {number} index @param {Links} links @returns {Content[]} */
function referrerLists(entry, index, links) {
  const referrers = entry.referrers(index);
  // The late references of the layers that are shown are among the referrers already.
  const mentions = (entry.details[index].mentions ?? []).filter((it) => it.kind !== "late" || it.holder === null || !entry.starts.has(it.entry));
  // What places a prefab means its root. A scene has no such object.
  if (index === 0 && !entry.own.is_scene) mentions.push(...entry.own.mentions);
  const resources = entry.own.resource_values?.references?.filter((it) => entry.targets(it).includes(index)) ?? [];
  const count = referrers.length + mentions.length + resources.length;
  /** @param {Shown} value */
  const fieldOf = ({ component, field }) => tinted("dim", ` ${component} ${field}`);
  return count === 0 ? [] : [
    make("h3", {}, `Referred to by (${count})`),
    longList(referrers, ({ holder, value }) => [tinted("in", "← "), objectLink(entry, holder), fieldOf(entry.values(holder)[value])]),
    longList(resources, ({ value }) => [tinted("in", "← "), "the resource", fieldOf(entry.listed(entry.own.resource_values ?? { values: 0 })[value])]),
    longList(mentions, (it) => mentionItem(it, links)),
  ];
}

/** @param {Entry | undefined} entry @param {(name: string) => Entry | undefined} entryNamed @param {Links} links @returns {Content[]} */
function resourcesPanel(entry, entryNamed, links) {
  const tables = (entry?.parts ?? []).flatMap(({ entry: name, resource_values: listing }) => {
    const part = listing && entryNamed(name);
    return part ? [make("h2", {}, `The resources that ${name} sets`), valueTable(part, listing, links)] : [];
  });
  if (tables.length > 0) return tables;
  return [make("h2", {}, entry?.own.is_scene ? "This scene sets no resources" : "Only a scene sets resources")];
}

/** @param {Entry | undefined} entry @param {Links} links @returns {Content[]} */
function usesPanel(entry, links) {
  if (!entry) return [];
  const { entry: name, mentions, layers, levels = [] } = entry.own;
  /** @param {string} title @param {string[]} names */
  const list = (title, names) => (names.length > 0 ? [make("h2", {}, title), longList(names, (it) => [tinted("out", "→ "), links.entry(it)])] : []);
  return [
    make("h2", {}, mentions.length > 0 ? `What places or names ${name} (${mentions.length})` : `No document places or names ${name}`),
    longList(mentions, (it) => mentionItem(it, links)),
    ...list("Its layers", layers),
    ...list("Its levels", levels),
  ];
}

/** @param {Overview} overview @param {(diagnostic: Diagnostic) => [Entry, number][]} affectedBy @returns {Content[]} */
function diagnosticsPanel({ diagnostics }, affectedBy) {
  /** @param {[Entry, number]} object */
  const showObject = ([entry, index]) => [tinted("dim", `${entry.data.entry} › `), objectLink(entry, index)];
  return [
    make("h2", {}, diagnostics.length > 0 ? "The whole project" : "The project has no errors and no warnings"),
    longList(diagnostics, (it) => [diagnosticBlock(it), longList(affectedBy(it), showObject)]),
  ];
}

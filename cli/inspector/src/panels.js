// What is shown below the map: an object, the diagnostics, or the pack's sizes.

/**
 * @typedef {{entry: string, bytes: number, parts: [string, number][]}} EntrySize
 * @typedef {{diagnostics: Diagnostic[], pack: {bytes: number, entries: EntrySize[]} | null}} Overview
 */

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
  return make("a", { href: objectAddress(entry, index) }, entry.path(index));
}

/** @param {Diagnostic} diagnostic @returns {HTMLElement} */
function diagnosticBlock({ severity, rendered, location }) {
  return make("div", {}, make("pre", { class: severity }, rendered), location ? placeLabel(location) : undefined);
}

/** @param {Place} place @returns {HTMLElement} A click copies it, and its arrow opens it in VS Code. */
function placeLabel({ file, line, node, property }) {
  const name = file.slice(file.lastIndexOf("/") + 1);
  const text = node === undefined ? `${name}:${line}` : [name, node, property].filter(Boolean).join(" › ");
  const copy = button(text, () => copyText(node === undefined ? `${file}:${line}` : file));
  Object.assign(copy, { className: "place", title: `Copy ${file}` });
  const base = /^(\/|[a-z]:)/i.test(file) ? "/" : `./${JSON.parse(byId("base", HTMLElement).textContent)}/`;
  const path = `${base}${file}`.replace(/\/+/g, "/").split("/").map(encodeURIComponent).join("/");
  const href = `vscode://file${new URL(path, location.href).pathname}:${line}`;
  return make("span", {}, copy, " ", node === undefined && make("a", { class: "open", href, title: "Open in VS Code" }, "↗"));
}

/** @param {Mention} mention @param {(entry: string) => boolean} has @returns {Content[]} */
function mentionItem({ kind, entry, holder, location }, has) {
  const link = has(entry) ? make("a", { href: address(entry, holder ?? 0) }, holder === null ? entry : `${entry} @${holder}`) : entry;
  return [tinted("in", "← "), link, tinted("dim", ` ${kind} `), placeLabel(location)];
}

/** @param {number[]} widths In per cent. @returns {HTMLElement} */
function table(widths) {
  return make("table", {}, make("colgroup", {}, ...widths.map((width) => make("col", { style: `width: ${width}%` }))));
}

/** @param {...Content} cells @returns {HTMLElement} */
function tableRow(...cells) {
  return make("tr", {}, ...cells.map((cell) => make("td", {}, cell)));
}

/** @param {Entry} entry @param {Reference[]} references @returns {Content} */
function targetList(entry, references) {
  const items = references.flatMap((/** @type {Reference} */ it) => {
    if (it.broken) return [() => tinted("error", "finds nothing")];
    if (it.late !== undefined) return [() => tinted("dim", `${it.late} is bound later`)];
    return entry.targets(it).map((target) => () => objectLink(entry, target));
  });
  return items.length > 0 && longList(items, (item) => [tinted("out", "→ "), item()]);
}

/** @param {Entry} entry @param {Listing} listing @returns {HTMLElement} */
function valueTable(entry, listing) {
  const [values, element] = [entry.listed(listing), table([22, 42, 36])];
  values.forEach(({ component, number, field, text, set_by, location }, place) => {
    if (number !== values[place - 1]?.number) element.append(make("tr", {}, make("th", { colspan: 3 }, component || "Object")));
    const references = listing.references?.filter((it) => it.value === place) ?? [];
    const value = make("div", {}, make("code", {}, text), targetList(entry, references));
    element.append(tableRow(field, value, make("span", { class: location ? "" : "dim" }, `${set_by} `, location ? placeLabel(location) : undefined)));
  });
  return element;
}

/**
 * @param {Entry} entry
 * @param {number} index
 * @param {number | undefined} holder
 * @param {{copy: () => void, hold: () => void, has: (entry: string) => boolean}} page
 * @returns {Content[]}
 */
function objectPanel(entry, index, holder, page) {
  const { guid, id, prefab, instantiator, diagnostics } = entry.objects[index];
  const [reference, referrers] = [entry.referenceTo(index, holder), entry.referrers(index)];
  const { advice, mentions = [] } = entry.details[index];
  const others = [...mentions, ...(index === 0 ? entry.data.mentions : [])];
  const copy = button("Copy reference", page.copy);
  copy.disabled = reference === undefined;
  /** @param {{holder: number, value: number}} referrer */
  const showReferrer = ({ holder, value }) => {
    const { component, field } = entry.values(holder)[value];
    return [tinted("in", "← "), objectLink(entry, holder), tinted("dim", ` ${component} ${field}`)];
  };
  return [
    make("h2", {}, entry.path(index), tinted("dim", ` @${index}`)),
    make("p", {},
      tinted("dim", id ? `${guid}, id ${id} ` : `${guid} `),
      prefab && make("span", {}, "· places ", page.has(prefab) ? make("a", { href: address(prefab, 0) }, prefab) : prefab, " "),
      instantiator !== undefined && make("span", {}, "· member of ", objectLink(entry, instantiator))),
    make("p", {}, copy, " ", button(holder === index ? "Drop the holder" : "Use as holder", page.hold), " ",
      reference === undefined
        ? tinted("dim", `No text finds just this object. Choose a holder near it, or give an id to ${entry.data.advice[advice ?? 0]}.`)
        : make("code", { id: "reference" }, reference),
      tinted("dim", holder !== undefined && ` for a component on ${entry.path(holder)}`)),
    ...(diagnostics ?? []).map((it) => diagnosticBlock(entry.data.diagnostics[it])),
    valueTable(entry, entry.details[index]),
    referrers.length + others.length > 0 && make("h3", {}, `Referred to by (${referrers.length + others.length})`),
    longList(referrers, showReferrer),
    longList(others, (it) => mentionItem(it, page.has)),
  ];
}

/** @param {Entry | undefined} entry @returns {Content[]} */
function resourcesPanel(entry) {
  const listing = entry?.data.resource_values;
  if (!entry || !listing) return [make("h2", {}, "This entry sets no resources")];
  return [make("h2", {}, `The resources of ${entry.data.entry}`), valueTable(entry, listing)];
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

/** @param {string} title @param {[string, number][]} parts @returns {Content[]} */
function sizeTable(title, parts) {
  const [total, element] = [parts.reduce((sum, [, bytes]) => sum + bytes, 0), table([45, 15, 40])];
  const sorted = parts.filter(([, bytes]) => bytes > 0).sort((a, b) => b[1] - a[1]);
  const rest = sorted.splice(25);
  if (rest.length > 0) sorted.push([`(${rest.length} more)`, rest.reduce((sum, [, bytes]) => sum + bytes, 0)]);
  sorted.forEach(([name, bytes]) => element.append(tableRow(name, bytes.toLocaleString("en"), make("meter", { value: bytes / total }))));
  return [make("h2", {}, `${title}: ${total.toLocaleString("en")} bytes`), element];
}

/** @param {Overview} overview @param {Entry | undefined} entry @returns {Content[]} */
function sizesPanel({ pack }, entry) {
  if (!pack) return [make("h2", {}, "There is no pack until the errors are mended")];
  const own = pack.entries.find((it) => it.entry === entry?.data.entry);
  const directory = pack.entries.reduce((rest, it) => rest - it.bytes, pack.bytes);
  /** @type {[string, number][]} */
  const entries = pack.entries.map((it) => [it.entry, it.bytes]);
  return [
    ...(own ? sizeTable(`${own.entry}, which compresses to ${own.bytes.toLocaleString("en")}`, own.parts) : []),
    ...sizeTable("The pack", [...entries, ["(schema and directory)", directory]]),
  ];
}

// The panel with the pack's sizes.

/** How many rows a table starts with. */
const FIRST_SIZES = 25;

/** @param {string} title @param {[label: Content, bytes: number][]} parts @param {string} remark @returns {Content[]} */
function sizeTable(title, parts, remark = "") {
  const sum = (/** @type {[Content, number][]} */ some) => some.reduce((all, [, bytes]) => all + bytes, 0);
  const [total, element] = [sum(parts), table([45, 15, 40])];
  const cells = (/** @type {number} */ bytes) => [bytes.toLocaleString("en"), make("meter", { value: bytes / total })];
  const row = (/** @type {[Content, number]} */ [label, bytes]) => tableRow(label, ...cells(bytes));
  const sorted = parts.filter(([, bytes]) => bytes > 0).sort((a, b) => b[1] - a[1]);
  const rest = sorted.splice(FIRST_SIZES);
  element.append(...sorted.map(row));
  if (rest.length > 0) element.append(foldedRows(`${rest.length} more`, cells(sum(rest)), () => rest.map(row)));
  return [make("h2", {}, `${title}: ${total.toLocaleString("en")} bytes${remark}`), element];
}

/** @param {Overview} overview @param {Entry | undefined} entry @param {Links} links @returns {Content[]} */
function sizesPanel({ pack }, entry, links) {
  if (!pack) return [make("h2", {}, "There is no pack until the errors are mended")];
  const own = pack.entries.find((it) => it.entry === entry?.data.entry);
  const directory = pack.entries.reduce((rest, it) => rest - it.bytes, pack.bytes);
  /** @type {[Content, number][]} */
  const entries = pack.entries.map((it) => [links.entry(it.entry), it.bytes]);
  return [
    ...(own ? sizeTable(own.entry, own.parts, `, which compress to ${own.bytes.toLocaleString("en")}`) : []),
    ...sizeTable("The pack", [...entries, ["(schema and directory)", directory]]),
  ];
}

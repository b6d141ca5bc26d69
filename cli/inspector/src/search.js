// What the text in the search box finds.

/**
 * @param {Entry} entry
 * @param {string} query
 * @param {number | undefined} holder The object that a copied path starts from.
 * @returns {number[]} The objects that it selects, or else those that have each of its words.
 */
function search(entry, query, holder) {
  const where = (/** @type {(index: number) => boolean} */ test) => [...entry.objects.keys()].filter(test);
  const isReference = /^["\w]/.test(query) && query.includes('"');
  const copied = isReference ? where((index) => entry.details[index].reference === query) : [];
  if (copied.length > 0) return copied;
  const fromHolder = isReference && holder !== undefined ? where((index) => entry.referenceTo(index, holder) === query) : [];
  if (fromHolder.length > 0) return fromHolder;
  const test = selector(entry, query);
  const selected = test ? where(test) : [];
  return selected.length > 0 ? selected : where(hasWords(entry, unquoted(query)));
}

/** @param {string} text @returns {string} The content of a string in quotes, or else the text itself. */
function unquoted(text) {
  if (!/^".*"$/s.test(text)) return text;
  // RON has two escapes that JSON lacks.
  const json = text.replace(/\\(?:u\{([\da-f]{1,5})\}|(.))/gis, (escape, code, letter) =>
    code ? JSON.stringify(String.fromCodePoint(parseInt(code, 16))).slice(1, -1) : letter === "'" ? letter : escape);
  try {
    return JSON.parse(json);
  } catch {
    return text.slice(1, -1);
  }
}

/**
 * @param {Entry} entry
 * @param {string} query
 * @returns {((index: number) => boolean) | undefined} A test, if the query is more than words.
 */
function selector(entry, query) {
  const { objects, details } = entry;
  if (/^@\d+$/.test(query)) return (index) => index < entry.own.objects.length && `@${index}` === query;

  const layer = /^layer[: ]\s*(-?\d+)$/.exec(query)?.[1];
  if (layer !== undefined) return (index) => (entry.values(index).find((it) => !it.component && it.field === "layer")?.text ?? "0") === layer;

  const [, file, line] = /^(.+\.ron):(\d+)$/.exec(query) ?? [];
  if (file) {
    const isThere = (/** @type {Shown} */ { location }) => location?.line === Number(line) && `/${location.file}`.endsWith(`/${file}`);
    return (index) => entry.values(index).some(isThere);
  }

  const [, form, argument] = /^(Id|Name|First|Nearest|All|Every|Path)\((.*)\)$/s.exec(query) ?? [];
  const text = unquoted((argument ?? query).trim());
  if (form === "Id") {
    const hasId = (/** @type {number} */ index) => /^Id\(/.test(details[index].reference ?? "") && unquoted(details[index].reference?.slice(3, -1) ?? "") === text;
    return (index) => objects[index].id === text || objects[index].guid === text.toLowerCase() || hasId(index);
  }
  if (form && form !== "Path") return (index) => objects[index].name.toLowerCase() === text.toLowerCase();
  return form || text !== query || /^G:|\//.test(text) ? pathSelector(entry, text) : undefined;
}

/** @param {Entry} entry @param {string} path @returns {(index: number) => boolean} */
function pathSelector(entry, path) {
  // Without a holder, steps upward say nothing.
  const pieces = path.toLowerCase().split("/").map((it) => it.trim()).filter((it) => !["", ".", ".."].includes(it)).reverse();
  const isNamed = (/** @type {number} */ index, /** @type {string} */ piece) =>
    piece === entry.name(index).toLowerCase() || piece === `g:${entry.objects[index].key?.toLowerCase()}`;
  // Each piece is any descendant of the one before.
  const isBelowAll = (/** @type {number} */ index) =>
    entry.lineage(index, true).reduce((passed, at) => passed + Number(isNamed(at, pieces[passed])), 0) >= pieces.length;
  return (index) => isNamed(index, pieces[0]) && isBelowAll(index);
}

/** @param {Entry} entry @param {string} query @returns {(index: number) => boolean} */
function hasWords(entry, query) {
  const texts = (entry.searchTexts ??= entry.objects.map((it) => [it.name, it.key, it.id, it.prefab, it.components].join("\n").toLowerCase()));
  const whole = query.toLowerCase().trim();
  const words = whole.split(/\s+/);
  return (index) => words.every((word) => texts[index].includes(word)) || entry.objects[index].guid === whole;
}

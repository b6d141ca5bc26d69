// Joins a scene with its layers, so that the page shows all that loads together.

/**
 * An entry followed by its layers or its levels, and by theirs.
 * @param {string} name
 * @param {(name: string) => EntryData | undefined} dataOf
 * @returns {EntryData[]}
 */
function withLayers(name, dataOf) {
  const [names, all] = [new Set([name]), /** @type {EntryData[]} */ ([])];
  // A set's loop also visits what is added to it on the way.
  for (const next of names) {
    const data = dataOf(next);
    if (!data) continue;
    all.push(data);
    for (const inner of [...data.layers, ...(data.levels ?? [])]) names.add(inner);
  }
  return all;
}

/** @param {EntryData} whole @param {EntryData} layer @returns {EntryData} The first, with the lists of the second behind its own. */
function appendLayer(whole, layer) {
  /** @param {unknown[]} list @returns {<Index extends number | null | undefined>(index: Index) => Index} */
  const behind = (list) => (index) => (typeof index === "number" ? /** @type {typeof index} */ (index + list.length) : index);
  const object = behind(whole.objects);
  /** @param {SceneObject} it @returns {SceneObject} */
  const movedObject = (it) => ({
    ...it, parent: object(it.parent), instantiator: object(it.instantiator), diagnostics: it.diagnostics?.map(behind(whole.diagnostics)),
  });
  /** @param {Details} it @returns {Details} */
  const movedDetails = (it) => ({
    ...it,
    values: behind(whole.value_lists)(it.values),
    advice: behind(whole.advice)(it.advice),
    written_parent: object(it.written_parent),
    references: it.references?.map((reference) => ({ ...reference, object: object(reference.object), list: behind(whole.target_lists)(reference.list) })),
  });
  return {
    ...whole,
    objects: whole.objects.concat(layer.objects.map(movedObject)),
    details: whole.details.concat(layer.details.map(movedDetails)),
    diagnostics: whole.diagnostics.concat(layer.diagnostics),
    values: whole.values.concat(layer.values),
    value_lists: whole.value_lists.concat(layer.value_lists.map((list) => list.map(behind(whole.values)))),
    target_lists: whole.target_lists.concat(layer.target_lists.map((list) => list.map(object))),
    advice: whole.advice.concat(layer.advice),
    pictures: whole.pictures.concat(layer.pictures),
    drawn: whole.drawn.concat(layer.drawn.map((it) => ({ ...it, object: object(it.object), picture: behind(whole.pictures)(it.picture) }))),
  };
}

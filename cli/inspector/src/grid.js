// The map's grid, with its coordinates and its scale.

/** @param {CanvasRenderingContext2D} context @param {View} view @param {(name: string) => string} color */
function drawGrid(context, view, color) {
  const { width, height } = view;
  // The least of 1, 2 or 5 times a power of ten that leaves room between the lines.
  const least = 60 / view.scale;
  const power = 10 ** Math.floor(Math.log10(least));
  const step = ([1, 2, 5].find((it) => it * power >= least) ?? 10) * power;
  const spell = (/** @type {number} */ value) => String(Number(value.toPrecision(10)));
  context.font = "10px system-ui, sans-serif";
  for (const [centre, size, isAcross] of [[view.x, width, 1], [view.y, height, 0]]) {
    const first = Math.ceil((centre - size / 2 / view.scale) / step);
    for (let line = 0; line <= size / 60; line++) {
      const value = (first + line) * step;
      const pixel = Math.round((value - centre) * view.scale + size / 2);
      context.fillStyle = color("line");
      if (isAcross) context.fillRect(pixel, 0, 1, height);
      else context.fillRect(0, pixel, width, 1);
      context.fillStyle = color("dim");
      context.fillText(spell(isAcross ? value : value * PLANES[view.plane].sign), isAcross ? pixel + 3 : 3, isAcross ? height - 4 : pixel - 3);
    }
  }
  const scale = byId("scale", HTMLElement);
  scale.textContent = spell(step);
  scale.style.width = `${step * view.scale}px`;
}

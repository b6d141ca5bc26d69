// The bars between the panes.

/** @param {HTMLElement} bar Dragging it, or its arrow keys, resize the pane before it. @param {() => void} redraw */
function resizeBy(bar, redraw) {
  const isUpright = bar.ariaOrientation === "vertical";
  /** @param {{x: number, y: number}} point */
  const moveTo = ({ x, y }) => {
    const around = bar.parentElement?.getBoundingClientRect() ?? new DOMRect();
    const share = isUpright ? (x - around.x) / around.width : (y - around.y) / around.height;
    bar.parentElement?.style.setProperty("--first", `${100 * Math.min(0.85, Math.max(0.1, share))}%`);
    redraw();
  };
  bar.onpointerdown = (event) => bar.setPointerCapture(event.pointerId);
  bar.onpointermove = (event) => event.buttons && moveTo(event);
  bar.onkeydown = ({ key }) => {
    const step = { ArrowLeft: -30, ArrowUp: -30, ArrowRight: 30, ArrowDown: 30 }[key];
    const { x, y } = bar.getBoundingClientRect();
    if (step) moveTo({ x: x + step, y: y + step });
  };
}

// Draws tile layers and sprites. A picture is painted once onto a canvas of its own, which is then placed for each object.

/**
 * @typedef {{image: string | null, source: number[] | null, size: number[] | null, anchor: number[], flips: boolean[],
 *   rotation: number, alpha: number, colour_key: number[] | null}} Look
 * @typedef {{tint: number[], looks: Look[], quads: [x: number, y: number, look: number][]}} PictureData
 * @typedef {{object: number, picture: number, axes: number[][]}} Drawn
 * @typedef {{left: number, right: number, bottom: number, top: number}} Bounds
 * @typedef {[left: number, top: number, right: number, bottom: number]} Box On the screen.
 */

/** The longest side of a picture's own canvas, in pixels. */
const LARGEST_CANVAS = 2048;

/** The images that the page holds. */
class Images {
  constructor() {
    /** @type {Map<string, HTMLImageElement>} Those that the browser could read. */
    this.decoded = new Map();
    /** @type {Map<string, HTMLCanvasElement>} */
    this.cutouts = new Map();
  }

  /** @param {() => void} start It is called once the browser has read them all, or has failed to. */
  load(start) {
    /** @type {[path: string, url: string][]} */
    const urls = Object.entries(JSON.parse(byId("images", HTMLElement).textContent));
    let waiting = urls.length;
    if (waiting === 0) start();
    for (const [path, src] of urls) {
      const image = new Image();
      image.onerror = () => --waiting === 0 && start();
      image.onload = () => {
        this.decoded.set(path, image);
        if (--waiting === 0) start();
      };
      image.src = src;
    }
  }

  /** @param {Look} look @param {number[]} tint @returns {HTMLCanvasElement} The pixels that a look shows. */
  cutout(look, tint) {
    const key = JSON.stringify([look.image, look.source, look.colour_key, tint.slice(0, 3)]);
    const canvas = this.cutouts.get(key) ?? this.cut(look, tint);
    this.cutouts.set(key, canvas);
    return canvas;
  }

  /** @param {Look} look @param {number[]} tint @returns {HTMLCanvasElement} */
  cut({ image: path, source, colour_key: key }, tint) {
    const image = path === null ? undefined : this.decoded.get(path);
    const [left, top, width, height] = (image && source) ?? [0, 0, image?.width ?? 1, image?.height ?? 1];
    const context = newCanvas(Math.min(width, image?.width ?? 1), Math.min(height, image?.height ?? 1), { willReadFrequently: true });
    const { canvas } = context;
    // An image that is not in the page shows as a grey box.
    context.fillStyle = path === null ? "white" : "#8886";
    if (image) context.drawImage(image, -left, -top);
    else context.fillRect(0, 0, 1, 1);
    if (!key && tint.slice(0, 3).every((it) => it === 1)) return canvas;

    const pixels = context.getImageData(0, 0, canvas.width, canvas.height);
    const { data } = pixels;
    for (let at = 0; at < data.length; at += 4) {
      if (key?.every((value, channel) => data[at + channel] === value)) data[at + 3] = 0;
      for (let channel = 0; channel < 3; channel++) data[at + channel] *= tint[channel];
    }
    context.putImageData(pixels, 0, 0);
    return canvas;
  }
}

/** @param {number} width @param {number} height @param {CanvasRenderingContext2DSettings} settings @returns {CanvasRenderingContext2D} */
function newCanvas(width, height, settings = {}) {
  return contextOf(make("canvas", { width: Math.max(1, Math.round(width)), height: Math.max(1, Math.round(height)) }), settings);
}

/** A picture in its object's space, where y points up. */
class Picture {
  /** @param {PictureData} data @param {Images} images */
  constructor({ tint, looks, quads }, images) {
    this.opacity = Math.min(1, Math.max(0, tint[3]));
    this.quads = quads;
    this.hasImage = looks.some((look) => look.image !== null);
    this.looks = looks.map((look) => {
      const pixels = images.cutout(look, tint);
      const [width, height] = look.size ?? look.source?.slice(2) ?? [pixels.width, pixels.height];
      // From the unit square around the origin, with the image's top row at -0.5, to the look's shape.
      const shape = new DOMMatrix().translate(-look.anchor[0] * width, -look.anchor[1] * height).rotate(look.rotation)
        .scale(look.flips[0] ? -width : width, look.flips[1] ? height : -height);
      return { pixels, shape, alpha: look.alpha, bounds: boundsOf({ left: -0.5, right: 0.5, bottom: -0.5, top: 0.5 }, shape), density: pixels.width / Math.abs(width) };
    });
    /** @type {Bounds} */
    this.bounds = { left: Infinity, right: -Infinity, bottom: Infinity, top: -Infinity };
    for (const [x, y, look] of quads) {
      const [all, own] = [this.bounds, this.looks[look].bounds];
      [all.left, all.right] = [Math.min(all.left, x + own.left), Math.max(all.right, x + own.right)];
      [all.bottom, all.top] = [Math.min(all.bottom, y + own.bottom), Math.max(all.top, y + own.top)];
    }
    /** How many pixels its sharpest image has for one unit. */
    this.density = extent(this.looks.map((it) => it.density).filter(Number.isFinite))[1];
    /** @type {HTMLCanvasElement | undefined} */
    this.whole = undefined;
  }

  get isEmpty() {
    const { left, right, bottom, top } = this.bounds;
    return !(this.opacity > 0 && left < right && bottom < top);
  }

  /** @param {CanvasRenderingContext2D} context @param {DOMMatrix} toCanvas From the picture's space. */
  draw(context, toCanvas) {
    const { left, right, bottom, top } = this.bounds;
    const shown = boundsOf(this.bounds, toCanvas);
    if (shown.right < 0 || shown.top < 0 || shown.left > context.canvas.width || shown.bottom > context.canvas.height) return;
    const zoom = Math.hypot(toCanvas.a, toCanvas.b);
    const density = Math.min(this.density, LARGEST_CANVAS / Math.max(right - left, top - bottom));
    // Pixel art stays crisp when it is enlarged.
    context.imageSmoothingEnabled = zoom < this.density;
    // A large layer's own canvas is too coarse for a close look, but then few of its tiles are in view.
    if (this.quads.length === 1 || (density < this.density && zoom > 2 * density)) return this.drawQuads(context, toCanvas, this.opacity);
    this.whole ??= this.paintWhole(density);
    context.imageSmoothingEnabled = zoom < density;
    context.globalAlpha = this.opacity;
    context.setTransform(toCanvas.translate(left, top).scale(1, -1));
    context.drawImage(this.whole, 0, 0, right - left, top - bottom);
  }

  /** @param {number} density @returns {HTMLCanvasElement} */
  paintWhole(density) {
    const { left, right, bottom, top } = this.bounds;
    const context = newCanvas((right - left) * density, (top - bottom) * density);
    const { width, height } = context.canvas;
    context.imageSmoothingEnabled = density < this.density;
    this.drawQuads(context, new DOMMatrix().scale(width / (right - left), -height / (top - bottom)).translate(-left, -top), 1);
    return context.canvas;
  }

  /** @param {CanvasRenderingContext2D} context @param {DOMMatrix} toCanvas @param {number} opacity */
  drawQuads(context, toCanvas, opacity) {
    const { width, height } = context.canvas;
    const inView = boundsOf({ left: 0, right: width, bottom: 0, top: height }, toCanvas.inverse());
    const shapes = this.looks.map((look) => toCanvas.multiply(look.shape));
    for (const [x, y, number] of this.quads) {
      const { bounds, pixels, alpha } = this.looks[number];
      if (x + bounds.right < inView.left || x + bounds.left > inView.right || y + bounds.top < inView.bottom || y + bounds.bottom > inView.top) continue;
      const { a, b, c, d, e, f } = shapes[number];
      const [centreX, centreY] = [e + toCanvas.a * x + toCanvas.c * y, f + toCanvas.b * x + toCanvas.d * y];
      context.globalAlpha = alpha * opacity;
      setSnapped(context, [a, b, c, d], centreX, centreY);
      context.drawImage(pixels, -0.5, -0.5, 1, 1);
    }
  }
}

/**
 * Sets the transform for a unit square. If that is upright, its edges go to whole pixels, so that no seam shows between tiles.
 * @param {CanvasRenderingContext2D} context @param {number[]} axes @param {number} x @param {number} y
 */
function setSnapped(context, [a, b, c, d], x, y) {
  const [width, height] = [Math.abs(a) + Math.abs(c), Math.abs(b) + Math.abs(d)];
  if (Math.abs(a * b) + Math.abs(c * d) > 1e-6 * width * height) return context.setTransform(a, b, c, d, x, y);
  const [left, top] = [Math.round(x - width / 2), Math.round(y - height / 2)];
  const [across, down] = [Math.max(1, Math.round(x + width / 2) - left), Math.max(1, Math.round(y + height / 2) - top)];
  context.setTransform((a / width) * across, (b / height) * down, (c / width) * across, (d / height) * down, left + across / 2, top + down / 2);
}

/** @param {Bounds} bounds @param {DOMMatrix} matrix @returns {Bounds} What they cover once they are transformed. */
function boundsOf({ left, right, bottom, top }, { a, b, c, d, e, f }) {
  const corners = [[left, bottom], [right, bottom], [left, top], [right, top]];
  const [across, up] = [extent(corners.map(([x, y]) => a * x + c * y + e)), extent(corners.map(([x, y]) => b * x + d * y + f))];
  return { left: across[0], right: across[1], bottom: up[0], top: up[1] };
}

/** All that an entry draws, from back to front. */
class Scenery {
  /** @param {Entry} entry @param {Images} images They must be ready. */
  constructor({ data, details }, images) {
    const pictures = data.pictures.map((it) => new Picture(it, images));
    this.placed = data.drawn.filter((it) => !pictures[it.picture].isEmpty).map(({ object, picture, axes }) => {
      const [x, y, z] = details[object].position;
      return { object, z, picture: pictures[picture], toWorld: new DOMMatrix([...axes.flat(), x, y]) };
    });
    this.placed.sort((a, b) => a.z - b.z);
    const densities = this.placed.map(({ picture, toWorld }) => picture.density / Math.hypot(toWorld.a, toWorld.b));
    /** How many pixels a usual image has for one unit of the world. */
    this.density = densities.sort((a, b) => a - b)[densities.length >> 1] || 1;
  }

  /** @param {Set<number> | undefined} objects @returns {number[][]} Two corners of what each of them draws, or of all. */
  corners(objects) {
    return this.placed.filter((it) => objects?.has(it.object) ?? true).flatMap(({ picture, toWorld }) => {
      const { left, right, bottom, top } = boundsOf(picture.bounds, toWorld);
      return [[left, bottom, 0], [right, top, 0]];
    });
  }

  /** @param {View} view @returns {Map<number, Box>} The objects that are a single image, large enough to be seen. The frontmost is last. */
  sprites(view) {
    const boxes = new Map();
    for (const { object, picture, toWorld } of this.placed) {
      const { left, right, bottom, top } = boundsOf(picture.bounds, toWorld);
      const side = Math.min(right - left, top - bottom) * view.scale;
      const isSprite = picture.quads.length === 1 && picture.hasImage && side >= 6;
      if (isSprite) boxes.set(object, [...view.pixel([left, top, 0]), ...view.pixel([right, bottom, 0])]);
    }
    return boxes;
  }

  /** @param {CanvasRenderingContext2D} context @param {View} view */
  draw(context, view) {
    const toCanvas = context.getTransform().translate(...view.pixel([0, 0, 0])).scale(view.scale, -view.scale);
    context.save();
    for (const { picture, toWorld } of this.placed) picture.draw(context, toCanvas.multiply(toWorld));
    context.restore();
  }
}

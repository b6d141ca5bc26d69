// Builds elements. Text from the project only ever becomes text nodes.

/** @typedef {Node | string | false | undefined} Content */

/**
 * @template {keyof HTMLElementTagNameMap} Tag
 * @param {Tag} tag
 * @param {Record<string, string | number>} attributes
 * @param {...Content} content
 * @returns {HTMLElementTagNameMap[Tag]}
 */
function make(tag, attributes, ...content) {
  const element = document.createElement(tag);
  Object.entries(attributes).forEach(([name, value]) => element.setAttribute(name, String(value)));
  content.forEach((it) => it && element.append(it));
  return element;
}

/**
 * @template {HTMLElement} Kind
 * @param {string} id
 * @param {new () => Kind} kind
 * @returns {Kind}
 */
function byId(id, kind) {
  const element = document.getElementById(id);
  if (!(element instanceof kind)) throw new Error(`the page has no #${id}`);
  return element;
}

/** @param {HTMLCanvasElement} canvas @param {CanvasRenderingContext2DSettings} settings @returns {CanvasRenderingContext2D} */
function contextOf(canvas, settings = {}) {
  const context = canvas.getContext("2d", settings);
  if (!context) throw new Error("the browser cannot draw on a canvas");
  return context;
}

/** @param {string} className @param {string | false | undefined} text @returns {Content} */
function tinted(className, text) {
  return text && make("span", { class: className }, text);
}

/** @param {string} text @param {() => void} action @returns {HTMLButtonElement} */
function button(text, action) {
  const element = make("button", {}, text);
  element.addEventListener("click", action);
  return element;
}

/**
 * A list that makes elements for only as many items as somebody asks to see.
 * @template Item
 * @param {Item[]} items
 * @param {(item: Item) => Content[]} show
 * @returns {HTMLElement}
 */
function longList(items, show) {
  const list = make("ul", {});
  /** @param {number} from @param {number} count */
  const extend = (from, count) => {
    items.slice(from, from + count).forEach((item) => list.append(make("li", {}, ...show(item))));
    if (from + count >= items.length) return;
    const more = make("li", {}, button(`Show more (${items.length - from - count} left)`, () => {
      more.remove();
      extend(from + count, 500);
      list.children[from + count].querySelector("a")?.focus();
    }));
    list.append(more);
  };
  extend(0, 30);
  return list;
}

/** @param {string} text Copies it, and says how that went. */
function copyText(text) {
  const say = (/** @type {string} */ news) => (byId("status", HTMLElement).textContent = news);
  // A page that is served over plain HTTP has no clipboard.
  const written = navigator.clipboard?.writeText(text) ?? Promise.reject();
  written.then(() => say(`Copied ${text}`), () => say(`The browser refused to copy. The text is ${text}`));
}

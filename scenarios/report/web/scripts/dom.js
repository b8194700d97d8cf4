// Makes elements. Children that are not nodes become text, so nothing from a trace is ever read as markup.

const byId = (id) => document.getElementById(id);

function fill(node, attributes, children) {
  for (const [name, value] of Object.entries(attributes)) {
    if (name.startsWith("on")) node.addEventListener(name.slice(2), value);
    else if (name === "style") for (const [key, one] of Object.entries(value)) node.style.setProperty(key, one);
    else if (value !== false && value != null) node.setAttribute(name, value === true ? "" : value);
  }
  for (const child of children.flat(Infinity)) if (child !== false && child != null && child !== "") node.append(child);
  return node;
}

/** As in `html("span.chip.good", {title: "..."}, "passed")`. */
function html(selector, attributes = {}, ...children) {
  const [tag, ...classes] = selector.split(".");
  const node = fill(document.createElement(tag), attributes, children);
  node.classList.add(...classes.filter(Boolean));
  return node;
}

const svg = (tag, attributes = {}, ...children) =>
  fill(document.createElementNS("http://www.w3.org/2000/svg", tag), attributes, children);

/** Replaces what a panel holds. The keyboard's focus stays on the row with the same key, or else on the panel. */
function show(panel, ...children) {
  const focused = panel.contains(document.activeElement) && document.activeElement;
  panel.replaceChildren();
  fill(panel, {}, children);
  if (!focused) return;
  const key = focused.dataset.key;
  const same = key && [...panel.querySelectorAll("[data-key]")].find((row) => row.dataset.key === key);
  (same || panel).focus({ preventScroll: true });
}

/** Sizes a canvas to its box on this screen, and gives a pen that counts in CSS pixels. */
function penFor(canvas) {
  const { width, height } = canvas.getBoundingClientRect();
  canvas.width = width * devicePixelRatio;
  canvas.height = height * devicePixelRatio;
  const pen = canvas.getContext("2d");
  pen.scale(devicePixelRatio, devicePixelRatio);
  pen.font = `500 10.5px ${getComputedStyle(canvas).fontFamily}`;
  pen.textBaseline = "middle";
  return { pen, width, height };
}

const nothing = (text) => html("p.nothing", {}, text);
const clamp = (value, low, high) => Math.min(Math.max(value, low), high);
const number = (value) =>
  value.toLocaleString("en", Math.abs(value) < 100 ? { maximumSignificantDigits: 3 } : { maximumFractionDigits: 0 });
const counted = (count, word) => `${count.toLocaleString("en")} ${word}${count === 1 ? "" : "s"}`;
const percent = (share) => `${(100 * share).toFixed(share > 0.995 && share < 0.9995 ? 1 : 0)}%`;

/** A fact's words, with its type in bold and the names of its slots faint. */
function factText(text) {
  const [, type, rest] = text.match(/^([\w.-]+): (.*)$/s) ?? [null, null, text];
  const parts = rest
    .split(/(^\{[\w-]+: |, [\w-]+: |\}$)/)
    .map((part, index) => (index % 2 ? html("span.slot", {}, part) : part));
  return html("span.fact", {}, type && [html("b", {}, type), ": "], parts);
}

// The colours of theme.css, for drawing, and the switch between light and dark.

const CATEGORY_COLOURS = 8;

/** The value that a theme colour such as `var(--ink)` has now. A canvas cannot look it up itself. */
function painter() {
  const probe = document.body.appendChild(html("span", { hidden: true }));
  const known = new Map();
  for (const name of ["ink", "quiet", "line", "well", "card", "good", "bad", "warn", "accent", "other"])
    known.set(`var(--${name})`);
  for (let index = 0; index < CATEGORY_COLOURS; index++) known.set(`var(--category-${index})`);
  for (const colour of known.keys()) {
    probe.style.color = colour;
    known.set(colour, getComputedStyle(probe).color);
  }
  probe.remove();
  return (colour) => known.get(colour);
}

/** Gives each of these categories one colour in every panel. */
function palette(categories) {
  const places = new Map(categories.map((category, index) => [category, index % CATEGORY_COLOURS]));
  return (category) => (places.has(category) ? `var(--category-${places.get(category)})` : "var(--other)");
}

const darkScreen = matchMedia("(prefers-color-scheme: dark)");
const announceTheme = () => dispatchEvent(new Event("theme"));
darkScreen.addEventListener("change", announceTheme);

function switchTheme() {
  const style = document.documentElement.style;
  const isDark = style.colorScheme ? style.colorScheme === "dark" : darkScreen.matches;
  style.colorScheme = isDark ? "light" : "dark";
  announceTheme();
}

const dot = (colour) => html("i.dot", { style: { background: colour } });

// The map: what the agent knows at a tick and, if the world told it, the truth.

const TRAIL_TICKS = 300;
const MOST_PLACES = 1500;
const WIDEST_WHOLE = 28; // cells; on a wider map the view follows the robot
const FOLLOWED = 19; // cells in view then

const squares = (cells, inset) =>
  cells
    .map(([x, y]) => `M${x - 0.5 + inset} ${y - 0.5 + inset}h${1 - 2 * inset}v${1 - 2 * inset}h${2 * inset - 1}z`)
    .join("");
const viewBoxOf = ([left, top, right, bottom]) => `${left} ${top} ${right - left} ${bottom - top}`;
const longestSide = ([left, top, right, bottom]) => Math.max(right - left, bottom - top);
const rectangle = ([left, top, right, bottom], attributes, ...children) =>
  svg("rect", { x: left, y: top, width: right - left, height: bottom - top, ...attributes }, ...children);

function verdictMark({ correct }, transform) {
  const kind = correct ? "good" : "bad";
  return svg(
    "g",
    { class: `verdict ${kind}`, transform },
    svg("circle", { r: 7 }),
    svg("path", { d: VERDICT_SIGNS[kind] }),
  );
}

class MapPanel {
  constructor(run, ask) {
    Object.assign(this, { run, ask, world: run.world });
    this.origin = { x: 0, y: 0, ...run.world.start };
    this.reported = run.ticks.filter((tick) => tick.reports.length);
    this.bounds = this.#bounds();
    byId("map-card").hidden = !this.bounds;
    this.isWide = Boolean(this.bounds) && !this.world.extent && longestSide(this.bounds) > WIDEST_WHOLE;
    byId("whole-switch").hidden = !this.isWide;
    byId("truth-switch").hidden = !this.world.size;
    const key = (kind, text) => html("span", {}, html(`i.key.${kind}`), text);
    const verdicts = new Set(this.reported.flatMap((tick) => tick.reports.map((report) => report.correct)));
    const marks = this.world.extent
      ? [key("view", "camera"), key("track", "track")]
      : [key("robot", "robot"), key("belief", "belief"), this.world.size && key("truth", "truth")];
    show(
      byId("map-key"),
      marks,
      verdicts.has(true) && key("good", "report"),
      verdicts.has(false) && key("bad", "false"),
    );
  }

  /** Where the robot was when it looked. The world tells where each tick left it. */
  #position(tick) {
    if (tick.before?.at) return tick.before.at;
    const { origin } = this;
    return tick.pose && { x: tick.pose.x + origin.x, y: tick.pose.y + origin.y, heading: origin.heading };
  }

  /** With no map from a world, all that the agent ever placed. Null when that is one point or none. */
  #bounds() {
    const { size, extent } = this.world;
    if (extent) return [0, 0, ...extent];
    if (size) return [-0.6, -0.6, size[0] - 0.4, size[1] - 0.4];
    const points = this.run.facts
      .filter((fact) => ["pose", "place", "cell"].includes(fact.type))
      .map((fact) => fact.slots);
    const [xs, ys] = ["x", "y"].map((axis) => Float64Array.from(points, (point) => point[axis]).sort());
    const side = Math.max(xs.at(-1) - xs[0], ys.at(-1) - ys[0]);
    if (!side) return null;
    const half = Math.max(side * 0.55 + 0.6, 3);
    const [x, y] = [(xs[0] + xs.at(-1)) / 2, (ys[0] + ys.at(-1)) / 2];
    return [x - half, y - half, x + half, y + half];
  }

  draw(tick, memory) {
    if (!this.bounds) return;
    const slotsOf = (type) => (memory.get(type) ?? []).map((fact) => fact.slots);
    const bounds = this.#inView(tick);
    const isInside = (x, y) => x > bounds[0] && y > bounds[1] && x < bounds[2] && y < bounds[3];
    const unit = Math.max(1, longestSide(bounds) / (2 * WIDEST_WHOLE)); // marks stay legible on a large map
    const scene = { tick, memory, slotsOf, isInside, unit, hasTruth: byId("truth").checked };
    byId("map").setAttribute("viewBox", viewBoxOf(bounds));
    show(byId("map"), this.world.extent ? this.#panorama(scene) : this.#floor(scene));
  }

  #inView(tick) {
    const here = this.isWide && !byId("whole").checked && this.#position(tick);
    if (!here) return this.bounds;
    const [left, top, right, bottom] = this.bounds;
    const side = FOLLOWED + 0.2;
    const from = (centre, low, high) => clamp(centre - side / 2, low, Math.max(low, high - side));
    const [x, y] = [from(here.x, left, right), from(here.y, top, bottom)];
    return [x, y, x + side, y + side];
  }

  #floor(scene) {
    const { tick, slotsOf, unit, hasTruth } = scene;
    const { origin, world } = this;
    const isInside = ([x, y]) => scene.isInside(x, y);
    const cells = (isOpen) =>
      slotsOf("cell")
        .filter((cell) => cell.open === isOpen)
        .map(({ x, y }) => [x + origin.x, y + origin.y])
        .filter(isInside);
    const trail = this.run.ticks
      .slice(Math.max(0, tick.count - this.run.first - TRAIL_TICKS), tick.count - this.run.first + 1)
      .map((one) => this.#position(one))
      .filter(Boolean);
    const line = (points, kind) =>
      svg("polyline", { class: kind, points: points.map(({ x, y }) => `${x},${y}`).join(" ") });
    const here = this.#position(tick);
    const goal = slotsOf("place").find(({ id }) =>
      tick.acts.some((act) => act.won && act.name === "go_to" && act.place === id),
    );
    return [
      svg("path", { class: "floor", d: squares(cells(true), 0.025) }),
      hasTruth && svg("path", { class: "wall unknown", d: squares((world.walls ?? []).filter(isInside), 0.025) }),
      svg("path", { class: "wall", d: squares(cells(false), 0.025) }),
      line(trail, "trail old"),
      line(trail.slice(-15), "trail"),
      here && goal && line([here, { x: goal.x + origin.x, y: goal.y + origin.y }], "bound-for"),
      here &&
        svg(
          "g",
          { class: "robot", transform: `translate(${here.x} ${here.y}) scale(${unit})` },
          svg("circle", { r: 0.47 }),
          here.heading != null && svg("path", { d: "M.42-.22L.74 0L.42.22z", transform: `rotate(${here.heading})` }),
        ),
      this.#places(scene),
    ];
  }

  /** A ring fills with the belief in what is sought. The dot inside is what is truly there. */
  #places({ tick, memory, slotsOf, isInside, unit, hasTruth }) {
    const places = new Map();
    for (const { id, x, y } of slotsOf("place"))
      places.set(id, { id, x: x + this.origin.x, y: y + this.origin.y, isKnown: true });
    for (const real of hasTruth ? (this.world.places ?? []) : [])
      places.set(real.id, { ...places.get(real.id), ...real });
    const beliefs = Map.groupBy(memory.get("belief") ?? [], (fact) => fact.slots.place);
    const verdicts = new Map();
    for (const { count, reports } of this.reported)
      if (count <= tick.count) for (const one of reports) verdicts.set(one.place, one);
    const sought = tick.sought ?? this.world.target;
    return [...places.values()]
      .filter(({ x, y }) => isInside(x, y))
      .slice(0, MOST_PLACES)
      .map((place) => {
        const held = (beliefs.get(place.id) ?? []).toSorted((a, b) => b.slots.probability - a.slots.probability);
        const belief = held.find(({ slots }) => slots.probability > 0.5 || slots.category === sought);
        const words = [place.id, ...held.map(({ slots }) => `belief: ${slots.category} ${percent(slots.probability)}`)];
        if (place.shows) words.push(`truth: ${place.shows.join(", ") || "nothing"}`);
        const category = place.categories?.find((name) => name === this.world.target) ?? place.categories?.[0];
        const verdict = verdicts.get(place.id);
        return svg(
          "g",
          {
            class: `place ${place.isKnown || !memory.has("place") ? "" : "unknown"} ${belief ? "examined" : ""}`,
            transform: `translate(${place.x} ${place.y}) scale(${unit})`,
            onclick: () => belief && this.ask({ fact: belief.number, at: tick.end }),
          },
          svg("title", {}, words.join("\n")),
          svg("circle", { class: "ring", r: 0.29 }),
          belief &&
            svg("circle", {
              class: "belief",
              r: 0.29,
              pathLength: 1,
              transform: "rotate(-90)",
              "stroke-dasharray": `${belief.slots.probability} 1`,
              style: { stroke: this.run.colour(belief.slots.category) },
            }),
          place.shows?.length > 0 &&
            svg("circle", { r: 0.16, style: { fill: place.colour ?? this.run.colour(category) } }),
          verdict && verdictMark(verdict, "translate(.3 -.3) scale(.03)"),
        );
      });
  }

  #panorama({ tick, memory, hasTruth }) {
    const { run } = this;
    const view = tick.pose?.view?.length ? tick.pose.view : null;
    const picture = run.picture(tick);
    const objects = (hasTruth ? (this.world.objects ?? []) : []).map(({ box, shows, categories = [] }) => {
      const isTarget = categories.includes(this.world.target);
      const style = isTarget ? { fill: run.colour(this.world.target) } : {};
      return rectangle(box, { class: isTarget ? "object target" : "object", rx: 3, style }, svg("title", {}, shows));
    });
    const tracks = (memory.get("track") ?? []).map(({ number: fact, slots: { x, y, width, height, category, id } }) =>
      rectangle(
        [x - width / 2, y - height / 2, x + width / 2, y + height / 2],
        { class: "track", style: { stroke: run.colour(category) }, onclick: () => this.ask({ fact, at: tick.end }) },
        svg("title", {}, `track ${id}: ${category}`),
      ),
    );
    const frame =
      view &&
      picture &&
      svg("image", { href: picture, x: view[0], y: view[1], width: view[2] - view[0], height: view[3] - view[1] });
    const size = this.bounds[2] / 360;
    const verdicts = this.reported
      .filter(({ count }) => count <= tick.count)
      .map(({ acts, reports }) => {
        const act = acts.find(({ won, name, x }) => won && name === "report" && x !== undefined);
        return act && verdictMark(reports[0], `translate(${act.x} ${act.y}) scale(${size}) translate(8 -8)`);
      });
    return [objects, frame, tracks, view && rectangle(view, { class: "view" }), verdicts];
  }
}

// The lanes of the timeline, and scrubbing and zooming them.

const LANES = [
  { name: "Goal", height: 20, draw: drawGoals },
  { name: "Cue", height: 14, draw: drawCues },
  { name: "Percepts", height: 24, draw: drawPercepts },
  { name: "Acts", height: 18, draw: drawActs },
];
const [LANE_GAP, AXIS_HEIGHT, FEWEST_TICKS_IN_VIEW] = [4, 16, 20];

/** Calls `draw` once for each stretch of ticks that have the same key. */
function stretches(ticks, keyOf, draw) {
  for (let from = 0, to = 1; from < ticks.length; to++) {
    if (to < ticks.length && keyOf(ticks[to]) === keyOf(ticks[from])) continue;
    draw(ticks[from], to - from);
    from = to;
  }
}

function band({ pen, x, step, height, paint }, tick, length, colour, label) {
  const [left, width] = [x(tick.count), length * step];
  pen.fillStyle = paint(colour);
  pen.globalAlpha = width > 3 ? 0.3 : 0.45;
  pen.beginPath();
  pen.roundRect(left, 0, width > 3 ? width - 1 : width, height, Math.min(3, width / 4));
  pen.fill();
  pen.globalAlpha = 1;
  pen.fillStyle = paint("var(--ink)");
  const fitting = width > 24 && label.find((text) => pen.measureText(text).width < width - 8);
  if (fitting) pen.fillText(fitting, left + 4, height / 2 + 0.5);
}

function drawGoals(lane) {
  const keyOf = (tick) => (lane.step < 2.5 ? tick.main : tick.goal);
  stretches(lane.ticks, keyOf, (tick, length) => {
    const name = keyOf(tick);
    if (name != null) band(lane, tick, length, lane.run.colour(tick.sought), [name, name.split("/").at(-1)]);
  });
}

function drawCues(lane) {
  const cued = (tick) => tick.cues.filter((cue) => cue.won && cue.category !== null).map((cue) => cue.category);
  stretches(
    lane.ticks,
    (tick) => cued(tick).join(", "),
    (tick, length) => {
      if (cued(tick).length) band(lane, tick, length, lane.run.colour(cued(tick)[0]), [cued(tick).join(", ")]);
    },
  );
}

/** A bar for each percept, as high as its evidence that something is there. A sighting is in full colour. */
function drawPercepts({ pen, run, ticks, x, step, height, paint }) {
  for (const prominence of [0, 1, 2]) {
    const isSeen = prominence > 0;
    pen.globalAlpha = isSeen ? 1 : 0.35;
    for (const tick of ticks) {
      for (const { slots } of tick.percepts) {
        if (prominenceOf(slots) !== prominence) continue;
        const share = slots.presence ?? (slots.status === "absent" ? 1 - slots.confidence : slots.confidence);
        const tall = Math.max(1.5, share * height);
        pen.fillStyle = paint(run.colour(slots.category));
        pen.fillRect(x(tick.count), height - tall, step > 3 ? step - 1 : Math.max(step, isSeen ? 1 : 0), tall);
      }
    }
  }
  pen.globalAlpha = 1;
  pen.fillStyle = paint("var(--warn)");
  for (const tick of ticks) if (tick.faults) pen.fillRect(x(tick.count), 0, Math.max(1, step - 1), 2);
}

function drawActs({ pen, ticks, x, step, height, paint }) {
  const middle = height / 2;
  const marks = [];
  pen.fillStyle = paint("var(--other)");
  for (const tick of ticks) {
    const acts = tick.acts.filter((act) => act.won);
    const isWrong = tick.error || tick.broken || tick.reports.some((report) => !report.correct);
    if (acts.length) pen.fillRect(x(tick.count), middle - 1, step > 3 ? step - 1 : step, 2);
    if (isWrong) marks.push([tick, "bad"]);
    else if (acts.some((act) => act.name === "report")) marks.unshift([tick, tick.reports.length ? "good" : "accent"]);
  }
  const isCrowded = marks.length * 14 > ticks.length * step;
  for (const [tick, kind] of marks) {
    const centre = x(tick.count) + step / 2;
    pen.fillStyle = paint(`var(--${kind})`);
    if (isCrowded) {
      pen.fillRect(centre - 0.75, kind === "bad" ? 0 : 3, 1.5, kind === "bad" ? height : height - 6);
      continue;
    }
    pen.beginPath();
    pen.arc(centre, middle, 6.5, 0, 2 * Math.PI);
    pen.fill();
    pen.save();
    Object.assign(pen, { strokeStyle: paint("var(--card)"), lineWidth: 1.6, lineCap: "round", lineJoin: "round" });
    pen.translate(centre, middle);
    pen.stroke(new Path2D(VERDICT_SIGNS[kind]));
    pen.restore();
  }
}

const VERDICT_SIGNS = { good: "M-3 0l2 2.3l4-4.5", bad: "M-2.4-2.4l4.8 4.8m0-4.8l-4.8 4.8", accent: "M0-3v3m0 2.8v.1" };

function drawAxis({ pen, ticks, x, step, width, paint }) {
  const rough = 70 / step;
  const power = 10 ** Math.max(0, Math.floor(Math.log10(rough)));
  const every = [1, 2, 5, 10].map((factor) => factor * power).find((gap) => gap >= rough);
  Object.assign(pen, { fillStyle: paint("var(--quiet)"), textAlign: "center" });
  for (let count = Math.ceil(ticks[0].count / every) * every; count <= ticks.at(-1).count; count += every) {
    const text = count.toLocaleString("en");
    const half = pen.measureText(text).width / 2;
    pen.fillText(text, clamp(x(count) + step / 2, half, width - half), AXIS_HEIGHT / 2);
  }
}

class Timeline {
  constructor(run, goTo) {
    Object.assign(this, { run, node: byId("timeline"), from: run.first, length: run.ticks.length, count: run.first });
    const { node } = this;
    node.style.height = `${LANES.reduce((sum, lane) => sum + lane.height + LANE_GAP, AXIS_HEIGHT)}px`;
    const name = (lane) =>
      html("div", { style: { height: `${lane.height}px`, margin: `0 0 ${LANE_GAP}px` } }, lane.name);
    show(byId("lane-names"), LANES.map(name));
    const scrub = (event) => {
      const { left, width } = node.getBoundingClientRect();
      goTo(this.from + clamp(Math.floor(((event.clientX - left) / width) * this.length), -1, this.length));
    };
    fill(
      node,
      {
        "aria-valuemin": run.first,
        "aria-valuemax": run.last,
        onpointerdown: (event) => (node.setPointerCapture(event.pointerId), scrub(event)),
        onpointermove: (event) => node.hasPointerCapture(event.pointerId) && scrub(event),
      },
      [],
    );
  }

  zoom(factor) {
    const all = this.run.ticks.length;
    this.length = clamp(Math.round(this.length / factor), Math.min(all, FEWEST_TICKS_IN_VIEW), all);
    this.#scrollTo(this.count - (this.length >> 1));
    this.point(this.count);
  }

  #scrollTo(from) {
    this.from = clamp(from, this.run.first, this.run.last - this.length + 1);
    this.draw();
  }

  point(count) {
    this.count = count;
    const past = count - this.from - this.length + 1;
    if (count === this.from - 1 || past === 1) this.#scrollTo(this.from + (past === 1 ? 1 : -1));
    else if (count < this.from || past > 0) this.#scrollTo(count - (this.length >> 1));
    byId("playhead").style.left = `${(100 * (count - this.from + 0.5)) / this.length}%`;
    fill(this.node, { "aria-valuenow": count, "aria-valuetext": `tick ${count}` }, []);
  }

  draw() {
    const { run, from, length } = this;
    const { pen, width } = penFor(this.node.firstElementChild);
    const ticks = run.ticks.slice(from - run.first, from - run.first + length);
    const step = width / length;
    const lane = { pen, run, ticks, step, width, paint: painter(), x: (count) => (count - from) * step };
    for (const { height, draw } of LANES) {
      pen.fillStyle = lane.paint("var(--well)");
      pen.fillRect(0, 0, width, height);
      draw({ ...lane, height });
      pen.translate(0, height + LANE_GAP);
    }
    drawAxis(lane);
  }
}

// Shows one run: holds the current tick, plays, and hears the keyboard. `signal` ends it.

const MOST_IN_LEGEND = 8;

class Player {
  constructor(run, { count, back, signal, remember }) {
    show(byId("view"), byId("run-view").content.cloneNode(true));
    Object.assign(this, { run, signal, remember, isPlaying: false, isStale: true });
    const goTo = (tick) => (this.pause(), this.goTo(tick));
    this.ask = (subject) => (this.pause(), this.why.ask(subject));
    this.why = new WhyPanel(run, goTo);
    this.timeline = new Timeline(run, goTo);
    this.map = new MapPanel(run, this.ask);
    this.camera = new CameraPanel(run, this.ask);
    this.gates = new GatesPanel(run);
    this.memory = new MemoryPanel(this.ask);
    show(document.querySelector(".heading"), runHeading(run, goTo, back));
    show(
      byId("legend"),
      run.categories.slice(0, MOST_IN_LEGEND).map((name) => html("span", {}, dot(run.colour(name)), name)),
    );
    fill(byId("tick"), { min: run.first, max: run.last, style: { width: `${String(run.last).length + 2}ch` } }, []);
    byId("last-tick").textContent = `of ${run.last.toLocaleString("en")}`;
    this.#listen(goTo);
    this.count = clamp(count ?? run.first, run.first, run.last);
    this.#draw();
  }

  /** However fast the tick changes, the panels are drawn once for each frame of the screen. */
  goTo(count) {
    if (!Number.isFinite(count)) return;
    this.count = clamp(Math.round(count), this.run.first, this.run.last);
    this.#redraw();
  }

  #redraw() {
    this.awaited ??= requestAnimationFrame(() => this.signal.aborted || this.#draw());
  }

  #draw() {
    const { run, isStale } = this;
    const tick = run.tick(this.count);
    const memory = run.memory(tick);
    Object.assign(this, { awaited: null, isStale: false });
    this.map.draw(tick, memory);
    this.camera.draw(tick);
    if (tick !== this.drawn) this.#drawLists(tick, memory);
    // The canvases come last, since the other panels decide their size.
    if (isStale) this.timeline.draw();
    this.gates.draw(tick, isStale);
  }

  #drawLists(tick, memory) {
    const { run, ask } = this;
    this.drawn = tick;
    this.timeline.point(tick.count);
    byId("tick").value = tick.count;
    drawGoalList(run, tick, memory, ask);
    drawCueList(run, tick, ask);
    drawHappenings(run, tick, ask);
    this.memory.draw(tick, memory);
    this.why.draw(tick);
    this.remember(tick.count);
  }

  play() {
    if (this.count === this.run.last) this.goTo(this.run.first);
    this.why.follow();
    this.#setPlaying(true);
    let [before, owed] = [performance.now(), 0];
    const advance = (now) => {
      if (this.signal.aborted) return;
      owed += (clamp(now - before, 0, 250) / 1000) * byId("speed").value;
      before = now;
      if (owed >= 1) this.goTo(this.count + Math.floor(owed));
      owed %= 1;
      if (this.count === this.run.last) this.pause();
      else this.playing = requestAnimationFrame(advance);
    };
    this.playing = requestAnimationFrame(advance);
  }

  pause() {
    cancelAnimationFrame(this.playing);
    this.#setPlaying(false);
  }

  #setPlaying(isPlaying) {
    this.isPlaying = isPlaying;
    byId("play").setAttribute("aria-label", isPlaying ? "Pause" : "Play");
  }

  #listen(goTo) {
    const { run, signal } = this;
    const step = (ticks) => (event) => goTo(this.count + ticks * (event.shiftKey ? 10 : 1));
    const commands = [
      ["play", [" "], () => (this.isPlaying ? this.pause() : this.play())],
      ["back", ["ArrowLeft"], step(-1)],
      ["forward", ["ArrowRight"], step(1)],
      ["previous-event", ["p", "P"], () => goTo(run.events.findLast((count) => count < this.count) ?? run.first)],
      ["next-event", ["n", "N"], () => goTo(run.events.find((count) => count > this.count) ?? run.last)],
      ["zoom-in", ["+", "="], () => this.timeline.zoom(2)],
      ["zoom-out", ["-"], () => this.timeline.zoom(0.5)],
      [null, ["Home"], () => goTo(run.first)],
      [null, ["End"], () => goTo(run.last)],
      [null, ["Escape"], () => this.why.follow()],
      [null, ["w", "W"], () => (byId("why").querySelector("button") ?? byId("why")).focus()],
      [null, ["m", "M"], () => byId("filter").focus()],
    ];
    for (const [id, , command] of commands) if (id) byId(id).addEventListener("click", command);
    addEventListener(
      "keydown",
      (event) => {
        if (event.ctrlKey || event.metaKey || event.altKey || byId("keys").open) return;
        const command = commands.find(([, keys]) => keys.includes(event.key))?.[2];
        if (moveInList(event)) event.preventDefault();
        else if (command && !isForControl(event)) (event.preventDefault(), command(event));
      },
      { signal },
    );
    byId("tick").addEventListener("change", ({ target }) => (goTo(target.valueAsNumber), (target.value = this.count)));
    for (const id of ["truth", "whole", "attention"]) byId(id).addEventListener("change", () => this.#redraw());
    for (const name of ["resize", "theme"])
      addEventListener(name, () => ((this.isStale = true), this.#redraw()), { signal });
  }
}

/** Fields keep every key but Escape, which leaves them. Buttons and switches keep the space bar. */
function isForControl({ target, key }) {
  if (!target.matches("select, input:not([type=checkbox])")) return key === " " && target.matches("button, input");
  if (key === "Escape") byId("timeline").focus();
  return true;
}

/** The up and down arrows go from row to row. Returns whether the key was one of them, in a list. */
function moveInList({ target, key }) {
  const list = target === byId("filter") ? byId("memory") : target.closest(".rows");
  if (!list || !["ArrowUp", "ArrowDown"].includes(key)) return false;
  const rows = [...list.querySelectorAll("button")].filter((row) => row.offsetParent);
  rows[clamp(rows.indexOf(target) + (key === "ArrowUp" ? -1 : 1), 0, rows.length - 1)]?.focus();
  return true;
}

// Unfolds the explanations that Python made. A node has text, or is a link: a fact's number and a position.

const OPEN_LEVELS = { following: 2, asked: 4 };
const MOST_OPENED = 60; // rows that are shown unasked

class WhyPanel {
  constructor(run, goTo) {
    Object.assign(this, { run, goTo, subject: null });
    byId("follow").addEventListener("click", () => this.follow());
  }

  ask(subject) {
    this.subject = subject;
    this.#show([subject], OPEN_LEVELS.asked, `Asked in tick ${this.tick.count}`);
    byId("why").scrollTop = 0;
    byId("why-card").scrollIntoView({ block: "nearest" });
  }

  follow() {
    if (document.activeElement === byId("follow")) byId("why").focus();
    this.subject = null;
    this.draw(this.tick);
    byId("why").scrollTop = 0;
  }

  draw(tick) {
    this.tick = tick;
    if (this.subject) return;
    const isReport = (act) => act.name === "report";
    const acts = tick.acts.filter((act) => act.won).toSorted((a, b) => isReport(b) - isReport(a));
    const levels = acts.some(isReport) ? OPEN_LEVELS.asked : OPEN_LEVELS.following;
    this.#show([...acts, ...tick.cues.filter((cue) => cue.won)], levels, "Click a fact or a rule to ask about it");
  }

  #show(roots, levels, title) {
    byId("why-subject").textContent = title;
    byId("follow").hidden = !this.subject;
    Object.assign(this, { rows: 0, opened: new Set() });
    show(
      byId("why"),
      roots.length
        ? html(
            "ul.tree",
            {},
            roots.map((root, index) => this.#item(root, root.at, levels, `${index}`)),
          )
        : nothing("No act and no cue in this tick"),
    );
  }

  /** A link stands for its fact's explanation as of its own position, or else of the one that led to it. */
  #resolve(node, asked) {
    if (node.fact === undefined) return { ...node, at: asked };
    const [fact, at] = [this.run.facts[node.fact], node.at ?? asked];
    const reason = fact.why.findLast((one) => one.from <= at) ?? fact.why[0];
    return { ...reason, text: fact.text, because: [...(node.fate ?? []), ...(reason.because ?? [])], entry: fact, at };
  }

  #item(node, asked, levels, key) {
    const { text, note, source, because = [], entry, at } = this.#resolve(node, asked);
    const below = html("ul", { hidden: true });
    const toggle = (deeper) => {
      if (!below.childElementCount)
        fill(
          below,
          {},
          because.map((one, index) => this.#item(one, at, deeper, `${key}.${index}`)),
        );
      below.hidden = !below.hidden;
      head.setAttribute("aria-expanded", String(!below.hidden));
    };
    const words = entry ? factText(text) : html(node === this.subject ? "span.rule" : "span.plain", {}, text);
    const head = because.length
      ? html(
          "button.row",
          { "data-key": key, "aria-expanded": "false", onclick: () => toggle(0) },
          html("i.twist"),
          words,
        )
      : html("div.row", {}, html("i.leaf"), words);
    const item = html("li", {}, head, (note || source !== undefined) && this.#note(note, source, entry), below);
    this.rows++;
    if (because.length && levels > 0 && this.rows < MOST_OPENED && !(entry && this.opened.has(entry))) {
      this.opened.add(entry);
      toggle(levels - 1);
    }
    return item;
  }

  #note(note = "", source, entry) {
    const { run } = this;
    const linked = note.split(/(\btick \d+\b)/).map((part, index) => {
      const count = index % 2 && Number(part.slice(5));
      return count && run.tick(count) ? html("button.link", { onclick: () => this.#visit(count) }, part) : part;
    });
    const picture = entry?.type === "percept" && run.picture(run.tick(entry.slots.tick));
    const line = html(
      "div.note",
      {},
      picture && html("img", { src: picture, alt: `The frame of tick ${entry.slots.tick}` }),
      html("span", {}, linked),
    );
    if (source === undefined) return line;
    const { where, text } = run.sources[source];
    const listing = html("pre", { hidden: true }, text);
    const toggle = ({ target }) => target.setAttribute("aria-expanded", String(!(listing.hidden = !listing.hidden)));
    line.lastChild.append(
      " · ",
      html(
        "button.link.quiet",
        { title: `Show ${where}`, "aria-expanded": "false", onclick: toggle },
        where.split("/").at(-1),
      ),
    );
    return [line, listing];
  }

  /** Goes to a tick that the tree names, and keeps the tree. */
  #visit(count) {
    if (!this.subject) byId("why-subject").textContent = `Asked in tick ${this.tick.count}`;
    this.subject ??= {};
    byId("follow").hidden = false;
    this.goTo(count);
  }
}

// Working memory, by type. A fact that came about in this tick is marked.

const FACTS_A_PAGE = 50;
const OPEN_UP_TO = 4; // facts of a type that are shown unasked

class MemoryPanel {
  constructor(ask) {
    Object.assign(this, { ask, opened: new Map(), limits: new Map() });
    byId("filter").addEventListener("input", () => this.draw(this.tick, this.memory));
  }

  draw(tick, memory) {
    Object.assign(this, { tick, memory });
    const words = byId("filter").value.toLowerCase().split(/\s+/).filter(Boolean);
    const groups = [...memory.keys()].sort().flatMap((type) => {
      const facts = words.length
        ? memory.get(type).filter(({ text }) => words.every((word) => text.toLowerCase().includes(word)))
        : memory.get(type);
      return facts.length ? [this.#group(type, facts, words.length > 0)] : [];
    });
    show(byId("memory"), groups.length ? groups : nothing(words.length ? "No fact has those words" : "Empty"));
  }

  #group(type, facts, isFiltered) {
    const { tick } = this;
    const isOpen = isFiltered || (this.opened.get(type) ?? facts.length <= OPEN_UP_TO);
    const limit = this.limits.get(type) ?? FACTS_A_PAGE;
    const fresh = facts.filter((fact) => fact.born > tick.start).length;
    const set = (setting, value) => () => (setting.set(type, value), this.draw(tick, this.memory));
    const row = (fact, index) =>
      html(
        fact.born > tick.start ? "button.row.inner.fresh" : "button.row.inner",
        { "data-key": `${type} ${index}`, onclick: () => this.ask({ fact: fact.number, at: tick.end }) },
        factText(fact.text.slice(type.length + 2)),
      );
    return [
      html(
        "button.row.type",
        { "data-key": type, "aria-expanded": String(isOpen), onclick: set(this.opened, !isOpen) },
        html("i.twist"),
        html("b.fact.grow", {}, type),
        fresh > 0 && html("span.chip.active", {}, `${number(fresh)} new`),
        html("span.figure", {}, number(facts.length)),
      ),
      isOpen && facts.slice(-limit).reverse().map(row),
      isOpen &&
        facts.length > limit &&
        html(
          "button.row.inner.quiet",
          { "data-key": `${type} ${limit}`, onclick: set(this.limits, limit * 4) },
          `Show more of ${number(facts.length - limit)} older`,
        ),
    ];
  }
}

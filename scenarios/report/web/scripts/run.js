// A run's data, indexed for look-up by tick. A position counts the engine's events, as in the explainer.

/** A sighting of what was cued matters most, then any other sighting. */
const prominenceOf = ({ status, cue }) => (status !== "seen" ? 0 : cue === null ? 1 : 2);

class Run {
  constructor(data) {
    Object.assign(this, data);
    this.last = this.first + this.ticks.length - 1;
    this.ticks.forEach((tick, index) => {
      const before = this.ticks[index - 1];
      Object.assign(tick, { count: this.first + index, start: before?.end ?? 0, before, percepts: [], answers: [] });
      tick.framed = tick.frame ? tick : before?.framed;
    });
    this.#index();
    this.categories = this.#categories();
    this.colour = palette(this.categories);
    this.events = this.#events();
  }

  tick(count) {
    return this.ticks[count - this.first];
  }

  /** The tick in which the events reached a position. */
  tickAt(position) {
    let [low, high] = [0, this.ticks.length - 1];
    while (low < high) {
      const middle = (low + high) >> 1;
      if (this.ticks[middle].end < position) low = middle + 1;
      else high = middle;
    }
    return this.ticks[low];
  }

  /** Working memory at the end of a tick, as a list of facts for each type. */
  memory(tick) {
    const types = new Map();
    for (const fact of this.facts) {
      if (fact.born > tick.end) break;
      if (fact.gone !== null && fact.gone <= tick.end) continue;
      if (!types.has(fact.type)) types.set(fact.type, []);
      types.get(fact.type).push(fact);
    }
    return types;
  }

  picture(tick) {
    const index = tick?.frame?.picture;
    return index == null ? null : `data:image/webp;base64,${this.frames[index]}`;
  }

  /** Gives each tick the percepts and replies about its frame, its pose, and its active goal's category and topmost ancestor. */
  #index() {
    const goals = new Map();
    let [next, pose] = [0, null];
    for (const tick of this.ticks) {
      for (; this.facts[next]?.born <= tick.end; next++) {
        const fact = Object.assign(this.facts[next], { number: next });
        if (fact.type === "goal") goals.set(fact.slots.id, fact.slots);
        if (fact.type === "pose") pose = fact.slots;
        if (fact.type === "percept") this.tick(fact.slots.tick)?.percepts.push(fact);
      }
      for (const reply of tick.replies) this.tick(reply.tick)?.answers.push({ ...reply, arrival: tick });
      const line = new Set();
      for (let goal = goals.get(tick.goal); goal && !line.has(goal);) {
        line.add(goal);
        goal = goal.parent === null ? null : goals.get(goal.parent);
      }
      const ancestors = [...line];
      Object.assign(tick, { pose, sought: ancestors.find((goal) => goal.find)?.find, main: ancestors.at(-1)?.id });
    }
  }

  #categories() {
    const names = new Set([this.world.target]);
    for (const tick of this.ticks) for (const cue of tick.cues) names.add(cue.category);
    for (const tick of this.ticks) for (const percept of tick.percepts) names.add(percept.slots.category);
    for (const place of this.world.places ?? []) for (const category of place.categories ?? []) names.add(category);
    return [...names].filter((name) => name != null);
  }

  /** The ticks worth a jump, in order. */
  #events() {
    const verdicts = new Set(this.outcome?.expectations.map((verdict) => verdict.tick));
    const isNotable = (tick) =>
      verdicts.has(tick.count) ||
      tick.error ||
      tick.broken ||
      tick.main !== tick.before?.main ||
      tick.acts.some((act) => act.won && act.name === "report");
    return this.ticks.filter(isNotable).map((tick) => tick.count);
  }
}

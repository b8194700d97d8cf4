// The lists of a tick: its goals, its cues, and what was done.

const MOST_GOALS = 100;

function drawGoalList(run, tick, memory, ask) {
  const goals = memory.get("goal") ?? [];
  const named = (type) => new Set((memory.get(type) ?? []).map((fact) => fact.slots.goal));
  const [active, pursued] = [named("active"), named("pursued")];
  const ids = new Set(goals.map((goal) => goal.slots.id));
  const under = Map.groupBy(goals, ({ slots }) => (ids.has(slots.parent) ? slots.parent : null));
  const rows = [];
  const listed = new Set();
  const list = (goal, depth) => {
    if (listed.has(goal) || rows.length === MOST_GOALS) return;
    listed.add(goal);
    const { id, find, status, urgency, deadline } = goal.slots;
    const state = status !== "open" ? status : active.has(id) ? "active" : pursued.has(id) ? "pursued" : "waiting";
    const notes = [
      find && find !== id && `find ${find}`,
      urgency && `urgency ${number(urgency)}`,
      deadline !== null && `by tick ${deadline}`,
    ];
    rows.push(
      html(
        "button.row",
        {
          "data-key": `goal ${id}`,
          style: { "padding-left": `${8 + 16 * depth}px` },
          onclick: () => ask({ fact: goal.number, at: tick.end }),
        },
        dot(run.colour(find)),
        html(
          "span.grow",
          {},
          html("b", {}, id ?? "(unnamed)"),
          " ",
          html("span.quiet", {}, notes.filter(Boolean).join(", ")),
        ),
        html(`span.chip.${state}`, {}, state),
      ),
    );
    for (const child of id === null ? [] : (under.get(id) ?? [])) list(child, depth + 1);
  };
  const isOpen = (goal) => goal.slots.status === "open";
  for (const goal of [...(under.get(null) ?? []).toSorted((a, b) => isOpen(b) - isOpen(a)), ...goals]) list(goal, 0);
  show(
    byId("goals"),
    rows.length ? rows : nothing("No goals"),
    goals.length > rows.length && nothing(`and ${goals.length - rows.length} more`),
  );
}

function drawCueList(run, tick, ask) {
  const row = (cue) =>
    html(
      "button.row",
      { "data-key": `cue ${cue.category}`, onclick: () => ask(cue) },
      dot(run.colour(cue.category)),
      html("b.grow", {}, cue.category ?? "no category"),
      html(cue.won ? "span.chip.active" : "span.chip", {}, cue.won ? "cued" : "lost"),
    );
  show(byId("cues"), tick.cues.length ? tick.cues.map(row) : nothing("No cue"));
}

function drawHappenings(run, tick, ask) {
  const group = (title, rows) => rows.length > 0 && [html("h3", {}, title), rows];
  const acts = tick.acts.map((act, index) =>
    html(
      "button.row",
      { "data-key": `act ${index}`, onclick: () => ask(act) },
      html("span.grow", {}, factText(act.did ?? run.facts[act.fact].text)),
      !act.won && html("span.chip", {}, "not done"),
    ),
  );
  const fired = tick.fired.map((firing, index) =>
    html(
      "button.row",
      { "data-key": `rule ${index}`, onclick: () => ask(firing) },
      html("span.rule.grow", {}, firing.text),
    ),
  );
  if (tick.firings > fired.length) fired.push(nothing(`and ${number(tick.firings - fired.length)} more`));
  const line = (content) => html("div.row", {}, content);
  const troubles = [
    tick.error,
    tick.broken && "The run broke in this tick.",
    ...(tick.faults ?? []).map((fault) => `Injected fault: ${fault}`),
  ];
  const groups = [
    group(
      "Trouble",
      troubles.filter(Boolean).map((text) => html("p.trouble", {}, text)),
    ),
    group("Acts", acts),
    group("Rules fired", fired),
    group(
      "The world, unseen by the agent",
      tick.world.map((text) => line(factText(text))),
    ),
    tick.halted && nothing("A rule halted the agent."),
  ];
  show(byId("happened"), groups.some(Boolean) ? groups : nothing("No act, and no rule fired"));
}

// The top of the page: what this is, and how it came out.

const statistic = (value, name, kind = "") =>
  html(`div.statistic.${kind}`, {}, html("b", {}, value), html("span", {}, name));
const standInChip = () =>
  html("span.chip.warn", { title: "Percepts were sampled from a model's measured confusions" }, "perception stand-in");

function heading({ title, chips, subtitle, statistics, back }) {
  const tool = (label, path, onclick) =>
    html("button.icon", { "aria-label": label, title: label, onclick }, svg("svg", { viewBox: "0 0 16 16" }, path));
  return html(
    "div.masthead",
    {},
    html(
      "div.names",
      {},
      html("div.title", {}, back ?? html("span.brand", {}, "exgate"), html("h1", {}, title), chips),
      html("p.quiet", {}, subtitle.filter(Boolean).join(" · ")),
    ),
    html("div.statistics", {}, statistics),
    html(
      "div.tools",
      {},
      tool(
        "Light or dark",
        [svg("circle", { class: "line", cx: 8, cy: 8, r: 5.5 }), svg("path", { d: "M8 2.5a5.5 5.5 0 0 1 0 11z" })],
        switchTheme,
      ),
      tool("Keys", svg("path", { class: "line", d: "M5.5 6a2.5 2.5 0 1 1 3.7 2.2C8.4 8.6 8 9 8 9.8M8 12.5v.1" }), () =>
        byId("keys").showModal(),
      ),
    ),
  );
}

function runStatus({ outcome, error, hasEnded, isCut }) {
  if (outcome) return outcome.passed ? ["good", "passed"] : ["bad", "failed"];
  if (error) return ["bad", "broke"];
  return isCut ? ["", "excerpt"] : hasEnded ? ["", "ended"] : ["warn", "unfinished"];
}

function runHeading(run, goTo, back) {
  const { outcome } = run;
  const [kind, status] = runStatus(run);
  const verdict = ({ expectation, passed, tick, cause, where }) =>
    html(
      `${run.tick(tick) ? "button" : "span"}.verdict.${passed ? "good" : "bad"}`,
      { title: where, onclick: () => run.tick(tick) && goTo(tick) },
      html("b", { role: "img", "aria-label": passed ? "passed" : "failed" }, passed ? "✓" : "✕"),
      expectation,
      html("span.quiet", {}, [tick !== null && `tick ${tick}`, !passed && cause].filter(Boolean).join(": ")),
    );
  const scores = Object.entries(outcome?.scores ?? {}).filter(([, value]) => typeof value === "number");
  const isPart = run.first > 1 || run.isCut;
  return [
    heading({
      title: run.title,
      back,
      chips: [
        html(`span.chip.${kind}`, {}, status),
        run.standIn && standInChip(),
        run.isReplay && html("span.chip", {}, "replay"),
      ],
      subtitle: [
        run.seed !== null && `seed ${run.seed}`,
        run.variant,
        run.model && `model ${run.model}`,
        run.attention && `attention ${run.attention}`,
        run.world.mission ?? run.description,
        run.stopped,
      ],
      statistics: [
        statistic(
          number(outcome?.ticks ?? run.ticks.length),
          outcome?.ended === "max_ticks" ? "ticks (the limit)" : "ticks",
        ),
        outcome?.targets > 0 && statistic(`${outcome.found} of ${outcome.targets}`, "targets found"),
        outcome?.reports > 0 &&
          statistic(
            `${outcome.false_reports} of ${outcome.reports}`,
            "reports false",
            outcome.false_reports ? "bad" : "",
          ),
        scores.map(([name, value]) => statistic(number(value), name)),
      ],
    }),
    outcome?.expectations.length > 0 && html("div.verdicts", {}, outcome.expectations.map(verdict)),
    run.error && html("pre.trouble", {}, run.error),
    isPart &&
      html(
        "p.notice",
        {},
        `This page holds ticks ${number(run.first)} to ${number(run.last)} of a longer run. For others, use `,
        html("code", {}, "exgate report --ticks A:B"),
        ".",
      ),
  ];
}

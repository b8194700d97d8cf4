// A sweep: how each variant fared, each measure with its intervals, and the worst runs.

function showSweep(sweep) {
  const total = (count) => sweep.variants.reduce((sum, variant) => sum + count(variant), 0);
  const lost = total((variant) => variant.mishaps.reduce((sum, [, count]) => sum + count, 0));
  const { first, count } = sweep.seeds;
  show(
    byId("view"),
    html(
      "header.heading",
      {},
      heading({
        title: sweep.title,
        chips: [html("span.chip.active", {}, sweep.isSearch ? "search" : "sweep"), sweep.standIn && standInChip()],
        subtitle: [
          `seeds ${first} to ${first + count - 1}`,
          sweep.varied.length > 0 && `varying ${sweep.varied.join(" and ")}`,
          !sweep.isSearch && "95% intervals",
          !sweep.isSearch &&
            sweep.variants.length > 1 &&
            "differences are paired by seed, and hollow when their interval holds 0",
        ],
        statistics: [
          statistic(number(sweep.runs), "runs"),
          statistic(number(total((variant) => variant.passed)), "passed"),
          lost > 0 && statistic(number(lost), "did not finish", "bad"),
        ],
      }),
      sweep.isSearch &&
        html(
          "p.notice",
          {},
          "These runs were steered towards failure, so their rates are not estimates and have no intervals.",
        ),
    ),
    html(
      "main.sweep",
      {},
      html("div.overview", {}, variantsCard(sweep), sweep.worst.length > 0 && worstCard(sweep.worst)),
      html("div.measures", {}, sweep.measures.map(measureCard)),
    ),
  );
}

function variantsCard({ varied, variants }) {
  const row = ({ values, standIn, runs, passed, mishaps, failures }, index) =>
    html(
      "tr",
      {},
      values.map((value, column) => html("td.value", {}, column === 0 && dot(variantColour(index)), value)),
      html(
        "td.passed",
        {},
        html("span.meter", {}, html("i", { style: { width: percentOf(passed, runs || 1) } })),
        `${number(passed)} of ${number(runs)}`,
      ),
      html(
        "td.failures",
        {},
        standIn && standInChip(),
        mishaps.map(([status, count]) => html("span.chip.bad", {}, `${status}: ${number(count)}`)),
        failures.map(([expectation, count]) =>
          html("div", {}, html("b", {}, number(count)), " ", html("span.quiet", {}, expectation)),
        ),
      ),
    );
  return html(
    "section.card",
    {},
    html("h2", {}, "Variants"),
    html(
      "div.scrolling",
      {},
      html(
        "table",
        {},
        html(
          "thead",
          {},
          html(
            "tr",
            {},
            [...varied, "Passed", "Failed"].map((name) => html("th", { scope: "col" }, name)),
          ),
        ),
        html("tbody", {}, variants.map(row)),
      ),
    ),
  );
}

/** A run whose trace is on this page is a link. Any other gives the command that runs it again. */
function worstCard(runs) {
  const row = ({ seed, variant, status, tick, cause, command, view: index }) =>
    html(
      index ? "a.row" : "div.row",
      { href: index && `#run=${index}${tick === null ? "" : `&tick=${tick}`}`, title: command },
      html(
        "span.grow",
        {},
        html("b", {}, `seed ${seed}`),
        " ",
        html("span.quiet", {}, variant),
        " ",
        status !== "finished" && html("span.chip.bad", {}, status),
        html("div.cause", {}, cause),
        !index && html("code", {}, command),
      ),
      index && html("span.open", {}, tick === null ? "Play →" : `Tick ${tick} →`),
    );
  return html("section.card", {}, html("h2", {}, "Worst runs"), html("div.rows.worst", {}, runs.map(row)));
}

const variantColour = (index) => `var(--category-${index % CATEGORY_COLOURS})`;

function measureCard({ title, panels }) {
  const at = (share) => percentOf(share, 1);
  const plot = ({ heading: name, marks, ticks }, isDifference) => {
    const lines = () =>
      ticks.map(([share, text]) =>
        html(isDifference && Number(text) === 0 ? "i.grid.zero" : "i.grid", { style: { left: at(share) } }),
      );
    const row = ({ label, text, isOpen, places: [value, low, high] }, index) => {
      const [, estimate, interval] = text.match(/^(.*?)( \(.*)?$/);
      const colour = !isDifference ? variantColour(index) : isOpen ? "var(--other)" : "var(--ink)";
      return [
        html("span.label", {}, label),
        html(
          "span.axis",
          { style: { "--colour": colour } },
          lines(),
          low !== undefined && html("i.interval", { style: { left: at(low), width: at(high - low) } }),
          value !== undefined && html(isOpen ? "i.estimate.hollow" : "i.estimate", { style: { left: at(value) } }),
        ),
        html(
          "span.amount",
          { title: isOpen && "The interval holds 0" },
          html(isOpen ? "span" : "b", {}, estimate),
          html("span.quiet", {}, interval),
        ),
      ];
    };
    return [
      name && html("h3", {}, name),
      marks.map(row),
      html(
        "span.scale",
        { "aria-hidden": "true" },
        ticks.map(([share, text]) => html("span", { style: { left: at(share) } }, text)),
      ),
    ];
  };
  return html("section.card", {}, html("h2", {}, title), html("div.forest", {}, panels.map(plot)));
}

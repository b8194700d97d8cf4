// What a cue does to the network: the gain of each gated channel, on a logarithmic scale.

class GatesPanel {
  constructor(run) {
    Object.assign(this, { run, gains: new Map(run.gates), shown: null });
    const spread = (most, gain) => Math.max(most, Math.abs(Math.log2(Math.max(gain, 1 / 8))));
    this.reach = Math.ceil(2 * run.gates.reduce((most, [, gains]) => gains.reduce(spread, most), 0.5)) / 2;
  }

  draw(tick, isStale) {
    const cues = tick.cues.filter((cue) => cue.won && this.gains.has(cue.category)).map((cue) => cue.category);
    if (!isStale && this.shown === JSON.stringify(cues)) return;
    this.shown = JSON.stringify(cues);
    if (!this.gains.size) return show(byId("gates"), nothing("These eyes apply no gates."));
    if (!cues.length) return show(byId("gates"), nothing("With no cue, every gate is open."));
    const charts = cues.map((cue) => [
      cue,
      html("canvas.gains", { role: "img", "aria-label": `The gains under the cue ${cue}` }),
    ]);
    show(
      byId("gates"),
      charts.map(([cue, canvas]) => [canvas, this.#caption(cue)]),
    );
    for (const [cue, canvas] of charts) this.#chart(canvas, cue);
  }

  #caption(cue) {
    const gains = this.gains.get(cue);
    const [raised, lowered] = [
      gains.filter((gain) => gain > 1.1).length,
      gains.filter((gain) => gain < 1 / 1.1).length,
    ];
    const effect = `${raised} and lower ${lowered} of ${counted(gains.length, "channel")} by over 10%.`;
    if (this.run.appliesGates) return html("p.caption", {}, "The gates of ", html("b", {}, cue), ` raise ${effect}`);
    return html("p.caption", {}, html("b", {}, "Not applied in this run."), ` These gates would raise ${effect}`);
  }

  #chart(canvas, cue) {
    const { pen, width, height } = penFor(canvas);
    const [gains, paint, margin] = [this.gains.get(cue), painter(), 34];
    const y = (power) => height / 2 - (power / this.reach) * (height / 2 - 6);
    for (const power of [this.reach, 0, -this.reach]) {
      pen.fillStyle = paint("var(--quiet)");
      pen.fillText(`×${Number((2 ** power).toPrecision(2))}`, 0, y(power));
      pen.fillStyle = paint("var(--line)");
      pen.fillRect(margin, Math.round(y(power)), width - margin, 1);
    }
    const step = (width - margin) / gains.length;
    pen.globalAlpha = this.run.appliesGates ? 1 : 0.5;
    gains.forEach((gain, channel) => {
      const power = clamp(Math.log2(gain), -this.reach, this.reach);
      pen.fillStyle = paint(power > 0 ? this.run.colour(cue) : "var(--quiet)");
      pen.fillRect(margin + channel * step, y(0), Math.max(step * 0.8, 0.7), y(power) - y(0));
    });
  }
}

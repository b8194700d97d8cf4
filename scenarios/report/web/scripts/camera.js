// The frame with its boxes and attention, and the percepts that came of it.

const MOST_LABELS = 8;
const BLOCKY_UP_TO = 64; // pixels a side
const DARKEST = 0.72;

/** Darkens the frame as far as attention is elsewhere. */
function attentionShade({ columns, weights }, style = {}) {
  const values = bytesOf(weights);
  const canvas = html("canvas.shade", { width: columns, height: values.length / columns, style });
  const image = new ImageData(canvas.width, canvas.height);
  values.forEach((value, index) => (image.data[4 * index + 3] = 255 * DARKEST * (1 - Math.sqrt(value / 255))));
  canvas.getContext("2d").putImageData(image, 0, 0);
  return canvas;
}

class CameraPanel {
  constructor(run, ask) {
    Object.assign(this, { run, ask });
    byId("attention-switch").hidden = !run.ticks.some(
      (tick) => tick.frame?.searches.length || tick.answers.some((reply) => reply.attention),
    );
  }

  draw(now) {
    const tick = now.percepts.length || !now.framed ? now : now.framed;
    show(byId("camera"), tick.frame ? this.#frame(tick, now) : html("div.frame.blank", {}, "No frame"));
    const percepts = tick.percepts.toSorted((a, b) => prominenceOf(b.slots) - prominenceOf(a.slots));
    const rows = [
      ...tick.answers.map((reply, index) => this.#replyRow(reply, index, now)),
      ...percepts.map((fact, index) => this.#row(fact, index)),
    ];
    show(byId("percepts"), rows.length ? rows : nothing("No percepts"));
  }

  #frame(tick, now) {
    const {
      size: [width, height],
      searches,
    } = tick.frame;
    const placed = ([left, top, right, bottom]) => ({
      left: percentOf(left, width),
      top: percentOf(top, height),
      width: percentOf(right - left, width),
      height: percentOf(bottom - top, height),
    });
    const attended = byId("attention").checked ? searches : [];
    const reply = byId("attention").checked
      ? (tick.answers.find(({ number }) => number === this.chosen) ?? tick.answers[0])
      : null;
    const boxed = tick.percepts.filter(({ slots }) => slots.box.length === 4 && slots.status !== "absent");
    boxed.sort((a, b) => prominenceOf(a.slots) - prominenceOf(b.slots));
    const isFaint = (slots) => boxed.length > MOST_LABELS && prominenceOf(slots) < 2;
    const picture = this.run.picture(tick);
    return html(
      "div.frame",
      { style: { "--shape": width / height } },
      picture
        ? html(Math.max(width, height) <= BLOCKY_UP_TO ? "img.blocky" : "img", {
            src: picture,
            alt: `The frame of tick ${tick.count}`,
            decoding: "sync",
          })
        : html("span.left-out", {}, "This frame is left out, to keep the page small"),
      reply?.attention
        ? attentionShade(reply.attention, reply.box.length ? placed(reply.box) : {})
        : attended.slice(0, 1).map((search) => attentionShade(search.attention)),
      reply?.box.length > 0 && html("div.glimpse", { style: placed(reply.box) }),
      attended.flatMap((search) => search.glimpses).map((box) => html("div.glimpse", { style: placed(box) })),
      boxed.map(({ number: fact, born, slots }) =>
        html(
          isFaint(slots) ? "div.box.faint" : "div.box",
          {
            style: { ...placed(slots.box), "--colour": this.run.colour(slots.category) },
            title: `${slots.label ?? slots.status} ${percent(slots.confidence)}`,
            onclick: () => this.ask({ fact, at: born }),
          },
          !isFaint(slots) &&
            html(
              `span.${slots.box[0] > width * 0.7 ? "from-right" : ""}.${slots.box[3] > height * 0.9 ? "inside" : ""}`,
              {},
              slots.label ?? slots.status,
            ),
        ),
      ),
      tick !== now && html("span.age", {}, `from tick ${tick.count}`),
    );
  }

  /** A click shows this reply's attention, and asks about its fact. */
  #replyRow({ number, question, status, text, guess, reason, confidence, tick, arrival }, index, now) {
    const isIt = ({ type, born, slots }) =>
      born > arrival.start &&
      born <= arrival.end &&
      type === (question === null ? "caption" : "answer") &&
      slots.tick === tick &&
      (slots.question ?? null) === question &&
      slots.text === text;
    const choose = () => {
      this.chosen = number;
      this.draw(now);
      const fact = this.run.facts.find(isIt);
      if (fact) this.ask({ fact: fact.number, at: fact.born });
    };
    const doubt = status !== "known" && (guess ? `unknown, perhaps ${guess}` : `${status}: ${reason}`);
    return html(
      "button.row",
      { "data-key": `reply ${index}`, title: `Arrives in tick ${arrival.count}`, onclick: choose },
      html("span.grow", {}, question && [html("span.quiet", {}, question), " "], html("b", {}, doubt || text)),
      html("span.figure", {}, percent(confidence)),
    );
  }

  #row({ number: fact, born, slots }, index) {
    const arrival = this.run.tickAt(born).count;
    const notes = [slots.cue === null && "no cue", arrival > slots.tick && `arrives in tick ${arrival}`];
    return html(
      `button.row.percept.${slots.status}`,
      {
        "data-key": `percept ${index}`,
        style: { "--colour": this.run.colour(slots.category) },
        onclick: () => this.ask({ fact, at: born }),
      },
      html("span.chip", {}, slots.status),
      html(
        "span.grow",
        {},
        html("b", {}, slots.label ?? slots.category ?? ""),
        " ",
        html("span.quiet", {}, notes.filter(Boolean).join(", ")),
      ),
      html("span.meter", {}, html("i", { style: { width: percentOf(slots.confidence, 1) } })),
      html("span.figure", { title: "Confidence" }, percent(slots.confidence)),
    );
  }
}

const percentOf = (part, whole) => `${(100 * part) / whole}%`;

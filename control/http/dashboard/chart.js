// A line chart of the last minutes. Pointing at it shows the values of that moment.

import { html, svg } from "./dom.js";
import { duration } from "./format.js";

const SPANS_MS = [30000, 60000, 120000, 300000];
const GAP_MS = 4000;
const [LEFT, TOP, BOTTOM] = [44, 8, 96];
const COLOURS = 8;

// The least round number that is no smaller, and whose half is round too.
function roundUp(number) {
  const power = 10 ** Math.floor(Math.log10(number));
  return power * [1, 2, 3, 4, 6, 8, 10].find((step) => step * power >= number);
}

// A line is not drawn across a time without its values.
function unbrokenRuns(samples, name) {
  const runs = [];
  samples.forEach((sample, i) => {
    if (!(name in sample.values)) return;
    if (!i || !(name in samples[i - 1].values) || sample.time - samples[i - 1].time > GAP_MS) runs.push([]);
    runs[runs.length - 1].push(sample);
  });
  return runs;
}

export class Chart {
  // `minTop` is the lowest that the top of the scale may be.
  constructor({ title, format, minTop }) {
    Object.assign(this, { format, minTop, samples: [], pointer: null });
    this.plot = svg("svg", { role: "img", "aria-label": title });
    this.legend = html("div", { class: "legend" });
    this.card = html("section", { class: "card chart" }, html("h2", {}, title), this.plot, this.legend);
    this.plot.addEventListener("pointermove", (event) =>
      this.pointAt(event.clientX - this.plot.getBoundingClientRect().left));
    this.plot.addEventListener("pointerleave", () => this.pointAt(null));
    new ResizeObserver(() => this.draw()).observe(this.plot);
  }

  // `values` has a number for each series that is known at that time.
  add(time, values) {
    this.samples = this.samples.filter((old) => time - old.time <= Math.max(...SPANS_MS));
    this.samples.push({ time, values });
    this.draw();
  }

  pointAt(x) {
    this.pointer = x;
    this.draw();
  }

  scale() {
    const end = this.samples[this.samples.length - 1].time;
    const span = SPANS_MS.find((candidate) => candidate >= end - this.samples[0].time);
    const peaks = this.samples.map(({ values }) => Math.max(...Object.values(values)));
    const top = roundUp(Math.max(this.minTop, ...peaks));
    const right = this.plot.getBoundingClientRect().width;
    const x = (time) => right - ((end - time) / span) * (right - LEFT);
    const y = (value) => BOTTOM - (value / top) * (BOTTOM - TOP);
    return { span, top, right, x, y };
  }

  axes({ span, top, right, y }) {
    const label = (x, baseline, anchor, text) => svg("text", { x, y: baseline, "text-anchor": anchor }, text);
    return [
      ...[0, top / 2, top].flatMap((value) => [
        svg("line", { x1: LEFT, x2: right, y1: y(value), y2: y(value) }),
        label(LEFT - 6, y(value) + 3, "end", value ? this.format(value) : "0"),
      ]),
      label(LEFT, BOTTOM + 13, "start", `${duration(span / 1000)} ago`),
      label(right, BOTTOM + 13, "end", "now"),
    ];
  }

  series(name, { x, y }) {
    return unbrokenRuns(this.samples, name).map((run) =>
      svg("polyline", { points: run.map(({ time, values }) => `${x(time)},${y(values[name])}`).join(" ") }));
  }

  draw() {
    if (!this.samples.length) return;
    const scale = this.scale();
    const names = [...new Set(this.samples.flatMap(({ values }) => Object.keys(values)))];
    const colour = (name) => ({ class: `series-${names.indexOf(name) % COLOURS}` });
    const pointed = this.pointer !== null && this.samples.find(({ time }) => scale.x(time) >= this.pointer);
    const { time, values } = pointed || this.samples[this.samples.length - 1];

    this.plot.replaceChildren(...this.axes(scale),
      ...names.map((name) => svg("g", colour(name), ...this.series(name, scale))));
    if (pointed) {
      this.plot.append(svg("line", { class: "cursor", x1: scale.x(time), x2: scale.x(time), y1: TOP, y2: BOTTOM }));
    }
    this.legend.replaceChildren(...names.map((name) =>
      html("span", colour(name), `● ${name} `, html("b", {}, name in values ? this.format(values[name]) : "unknown"))));
  }
}

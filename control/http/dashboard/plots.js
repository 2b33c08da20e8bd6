// Which figures are plotted over time.

import { Chart } from "./chart.js";
import { byId } from "./dom.js";
import { brief, microseconds, percent } from "./format.js";

const perCore = (figure) => (status) => Object.fromEntries(status.cores
  .filter((core) => !core.stale && figure(core) !== null).map((core) => [`core ${core.core}`, figure(core)]));

const PLOTS = [
  { title: "Packets received a second", format: brief, minTop: 10, values: perCore((core) => core.rx_pps) },
  { title: "Packets sent a second", format: brief, minTop: 10, values: perCore((core) => core.tx_pps) },
  { title: "Players", format: brief, minTop: 10, values: perCore((core) => core.players) },
  { title: "Busy", format: percent, minTop: 0.1, values: perCore((core) => core.busy) },
  {
    title: "Tick lateness",
    format: microseconds,
    minTop: 100,
    values: ({ totals: { stale, recent_tick_lateness_us: late } }) =>
      (late && !stale ? { median: late.p50, p99: late.p99 } : {}),
  },
  { title: "Drops a second", format: brief, minTop: 10, values: perCore((core) => core.drop_rate) },
];

const charts = PLOTS.map((options) => new Chart(options));
byId("plots").append(...charts.map((chart) => chart.card));

export function plot(status, time) {
  charts.forEach((chart, i) => chart.add(time, PLOTS[i].values(status)));
}

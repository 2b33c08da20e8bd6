// The tiles and tables that show /status.

import { byId, fillTable, html, meter, toned, unknown } from "./dom.js";
import { bitRate, brief, microseconds, percent, whole, words } from "./format.js";

const UNKNOWN = "Unknown, since the dataplane is not heard from";

// Figures have no rates for the first moment of a dataplane.
const hasRates = (figures) => !figures.stale && figures.busy !== null;

function showTiles({ totals, load }) {
  const tiles = [
    ["Rooms", () => [whole(totals.rooms), `space for ${whole(totals.rooms_free)} more`]],
    ["Players", () => [whole(totals.players), `${whole(totals.seats_free)} seats free`]],
    ["Received", () => [`${brief(totals.rx_pps)} pps`, bitRate(totals.rx_bps)]],
    ["Sent", () => [`${brief(totals.tx_pps)} pps`, bitRate(totals.tx_bps)]],
    ["Tick lateness, p99",
      () => [microseconds(totals.recent_tick_lateness_us.p99), `${whole(totals.ticks_missed)} ticks missed`]],
    ["Load", () => [percent(load), "of the scarcest resource"]],
  ];
  byId("tiles").replaceChildren(...tiles.map(([title, figures]) => {
    const [figure, detail] = hasRates(totals) ? figures() : [unknown(), "no live figure"];
    return html("div", { class: "card" },
      html("dt", {}, title), html("dd", { class: "figure" }, figure), html("dd", {}, detail));
  }));
}

const live = (cell) => (core) => (hasRates(core) ? cell(core) : unknown());

const CORE_COLUMNS = [
  ["Core", "", (core) => core.core],
  ["UDP port", "", (core) => core.udp_port],
  ["Rooms", "number", live((core) => whole(core.rooms))],
  ["Players", "number", live((core) => whole(core.players))],
  ["In", "number", live((core) => bitRate(core.rx_bps))],
  ["Out", "number", live((core) => bitRate(core.tx_bps))],
  ["Zero-copy", "number", live((core) => percent(core.tx_zero_copy / (core.tx_packets || 1)))],
  ["Late, p99", "number", live((core) => microseconds(core.recent_tick_lateness_us.p99))],
  ["Busy", "number", live((core) => meter(core.busy, percent(core.busy)))],
];

function showDrops({ stale, drops, drop_rates: rates }) {
  const rate = (reason) =>
    (rates && !stale ? toned(rates[reason] ? "warn" : "quiet", brief(rates[reason])) : unknown());
  const columns = [
    ["Reason", "", (reason) => reason],
    ["A second", "number", rate],
    ["In all", "number", (reason) => whole(drops[reason])],
  ];
  const reasons = Object.keys(drops).filter((reason) => drops[reason]);
  reasons.sort((a, b) => drops[b] - drops[a]);
  fillTable("drops", columns, reasons, stale ? UNKNOWN : "No packet has been dropped");
}

function linkDetails(port) {
  return [
    port.link_mbps && bitRate(port.link_mbps * 1e6),
    port.members && `${port.members_up} of ${port.members} bonded ports up`,
    port.link_losses && `losses: ${port.link_losses}`,
    port.gateway && `gateway ${port.gateway}`,
    port.gateway6 && `IPv6 gateway ${port.gateway6}`,
  ].filter(Boolean).join(", ");
}

function redisRow({ connected, url, error, fleet }) {
  const state = connected ? toned("good", "connected") : toned("bad", "away");
  return ["Redis", state, `${url}, ${error || `fleet ${fleet}`}`];
}

function showPort({ port, redis }) {
  const portRows = port ? [
    ["Driver", port.driver, port.addresses.join(", ")],
    ["Link", toned(port.link === "up" ? "good" : "bad", port.link), linkDetails(port)],
    ["Steering", port.steering, port.steering_reason],
    ["Fan-out", words(port.fan_out), port.fan_out_reason],
    ["Checksums", port.checksums, port.checksums_reason],
  ] : [["Link", unknown(), ""]];
  const columns = [
    ["Part", "", (row) => row[0]],
    ["State", "", (row) => row[1]],
    ["Why, or where", "prose", (row) => row[2]],
  ];
  fillTable("port", columns, [...portRows, redis ? redisRow(redis) : ["Redis", unknown(), ""]]);
}

function showDevice({ pools, nic, port }) {
  const trouble = (count) => toned(count ? "warn" : "", whole(count));
  const rows = Object.entries(pools).map(([name, { size, in_use: used }]) =>
    [`Pool of ${name}`, meter(used / size, `${brief(used)} of ${brief(size)}`)]);
  if (nic) {
    rows.push(["Missed by the NIC", trouble(nic.rx_missed)], ["No buffer", trouble(nic.rx_no_buffer)],
      ["NIC errors", trouble(nic.rx_errors + nic.tx_errors)]);
  }
  fillTable("device", [["Figure", "", (row) => row[0]], ["Now", "number", (row) => row[1]]], rows,
    port ? "Kernel sockets have neither" : UNKNOWN);
}

export function showOverview(status) {
  showTiles(status);
  fillTable("cores", CORE_COLUMNS, status.cores, UNKNOWN);
  showDrops(status.totals);
  const device = status.cores.some((core) => !core.stale) ? status : { redis: status.redis, pools: {} };
  showPort(device);
  showDevice(device);
}

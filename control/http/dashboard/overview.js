// The tiles and tables that show /status.

import { byId, fillTable, html, meter, toned } from "./dom.js";
import { bitRate, brief, microseconds, percent, whole, words } from "./format.js";

const NO_DATAPLANE = "The dataplane is away";

function showTiles({ totals, load }) {
  const lateness = totals.recent_tick_lateness_us;
  const tiles = [
    ["Rooms", whole(totals.rooms), `space for ${whole(totals.rooms_free)} more`],
    ["Players", whole(totals.players), `${whole(totals.seats_free)} seats free`],
    ["Received", `${brief(totals.rx_pps)} pps`, bitRate(totals.rx_bps)],
    ["Sent", `${brief(totals.tx_pps)} pps`, bitRate(totals.tx_bps)],
    ["Tick lateness, p99", microseconds(lateness.p99), `${whole(totals.ticks_missed)} ticks missed`],
    ["Load", percent(load), "of the scarcest resource"],
  ];
  byId("tiles").replaceChildren(...tiles.map(([title, figure, detail]) =>
    html("div", { class: "card" },
      html("dt", {}, title), html("dd", { class: "figure" }, figure), html("dd", {}, detail))));
}

const CORE_COLUMNS = [
  ["Core", "", (core) => core.core],
  ["UDP port", "", (core) => core.udp_port],
  ["Rooms", "number", (core) => whole(core.rooms)],
  ["Players", "number", (core) => whole(core.players)],
  ["In", "number", (core) => bitRate(core.rx_bps)],
  ["Out", "number", (core) => bitRate(core.tx_bps)],
  ["Zero-copy", "number", (core) => percent(core.tx_zero_copy / (core.tx_packets || 1))],
  ["Late, p99", "number", (core) => microseconds(core.recent_tick_lateness_us.p99)],
  ["Busy", "number", (core) => meter(core.busy, percent(core.busy))],
];

function showDrops({ drops, drop_rates: rates }) {
  const columns = [
    ["Reason", "", (reason) => reason],
    ["A second", "number", (reason) => toned(rates[reason] ? "warn" : "quiet", brief(rates[reason]))],
    ["In all", "number", (reason) => whole(drops[reason])],
  ];
  const reasons = Object.keys(drops).filter((reason) => drops[reason]);
  fillTable("drops", columns, reasons.sort((a, b) => drops[b] - drops[a]), "No packet has been dropped");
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

function showPort({ port, redis }) {
  const portRows = port ? [
    ["Driver", port.driver, port.addresses.join(", ")],
    ["Link", toned(port.link === "up" ? "good" : "bad", port.link), linkDetails(port)],
    ["Steering", port.steering, port.steering_reason],
    ["Fan-out", words(port.fan_out), port.fan_out_reason],
    ["Checksums", port.checksums, port.checksums_reason],
  ] : [];
  const redisRow = ["Redis", redis.connected ? toned("good", "connected") : toned("bad", "away"),
    `${redis.url}, ${redis.error || `fleet ${redis.fleet}`}`];
  const columns = [
    ["Part", "", (row) => row[0]],
    ["State", "", (row) => row[1]],
    ["Why, or where", "prose", (row) => row[2]],
  ];
  fillTable("port", columns, [...portRows, redisRow]);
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
    port ? "Kernel sockets have neither" : NO_DATAPLANE);
}

export function showOverview(status) {
  showTiles(status);
  fillTable("cores", CORE_COLUMNS, status.cores, NO_DATAPLANE);
  showDrops(status.totals);
  showPort(status);
  showDevice(status);
}

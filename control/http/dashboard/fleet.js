// Each node of the fleet, as Redis knows it.

import { byId, fillTable, html, meter, toned, unknown } from "./dom.js";
import { duration, percent, whole, words } from "./format.js";
import { oneAtATime, read, reasonOf } from "./relay.js";

function stateOf({ state, healthy, away_s: away }) {
  const trouble = healthy ? "warn" : "bad";
  return toned(state === "ready" ? "good" : trouble, state === "away" ? `away for ${duration(away)}` : words(state));
}

function drainOf({ drain }) {
  if (!drain) return "";
  if (drain.phase === "empty") return toned("good", "empty, safe to restart");
  if (drain.phase === "stuck") return toned("bad", `stuck: ${whole(drain.stuck)} cannot move`);
  return toned("warn", `moving: ${whole(drain.rooms)} left`);
}

// An unhealthy node's figures are the last that it had.
const live = (cell) => (node) => (node.healthy ? cell(node) : unknown());

const COLUMNS = [
  ["Node", "name", ({ node }) => html("bdi", {}, node)],
  ["State", "", stateOf],
  ["Drain", "", drainOf],
  ["Region", "", (node) => node.region ?? ""],
  ["Rooms", "number", live((node) => whole(node.rooms))],
  ["Free", "number", live((node) => whole(node.rooms_free))],
  ["No standby", "number", live(({ rooms_unprotected: count }) => toned(count ? "warn" : "", whole(count)))],
  ["Players", "number", live((node) => whole(node.players))],
  ["Load", "number", live((node) => meter(node.load, percent(node.load)))],
  ["Version", "", (node) => node.version],
];

export function showNoFleet(reason) {
  byId("fleet-space").replaceChildren();
  fillTable("fleet", [], [], reason);
}

export const refreshFleet = oneAtATime(async () => {
  try {
    const fleet = await read("fleet");
    byId("fleet-space").replaceChildren(fleet.survives_node_loss
      ? toned("good", "It has space to lose any one node")
      : toned("warn", "It has no space to lose its fullest node"));
    fillTable("fleet", COLUMNS, fleet.nodes, "No node has joined");
  } catch (error) {
    showNoFleet(reasonOf(error));
  }
});

// Finds a player's seats on every node. That reads every name, so it is done only when asked.

import { byId, fillTable, html } from "./dom.js";
import { read, reasonOf } from "./relay.js";
import { addressOf, stateOf } from "./seats.js";

const COLUMNS = [
  ["Player", "name", ({ player }) => html("bdi", {}, player)],
  ["Room", "name", ({ room, seat }) => html("a", { href: addressOf({ room, seat }) }, room)],
  ["Node", "", (seat) => seat.node],
  ["Seat", "", (seat) => seat.seat],
  ["State", "", stateOf],
];

let latest = 0; // answers to older questions are ignored

function show(seats, ifEmpty, note = "") {
  fillTable("found", COLUMNS, seats, ifEmpty);
  byId("found-note").textContent = note;
}

byId("find").addEventListener("submit", async (event) => {
  event.preventDefault();
  const question = ++latest;
  show([], "Searching…");
  try {
    const { seats, unanswered } = await read("find", { player: byId("player").value.trim() });
    const missing = unanswered.length ? ` No answer from ${unanswered.join(", ")}.` : "";
    const note = `As of ${new Date().toLocaleTimeString()}.${missing}`;
    if (question === latest) show(seats, "No seat was found under that name", note);
  } catch (error) {
    if (question === latest) show([], reasonOf(error));
  }
});

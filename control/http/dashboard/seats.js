// The seats of the chosen room, which the address's fragment names.

import { byId, enable, fillTable, html, onPress, toned } from "./dom.js";
import { duration, microseconds, percent, whole, words } from "./format.js";
import { oneAtATime, read, reasonOf } from "./relay.js";

const PAGE_SEATS = 100; // a state room may have thousands, and the table is made anew each second
const LOOK_AGAIN_MS = 3000; // for a room that has gone, since that costs Redis a search
const TONES = { running: "good", connected: "good", paused: "warn", away: "warn" };

let room = null;
let first = null; // of the seats shown, once the user has turned a page
let gone = {};

const chosen = (key) => new URLSearchParams(location.hash.slice(1)).get(key);
export const chosenRoom = () => chosen("room");
export const addressOf = (choice) => `#${new URLSearchParams(choice)}`;
export const stateOf = ({ state, reason }) =>
  toned(TONES[state] || "quiet", reason ? `${state}: ${words(reason)}` : state);

const measured = (cell) => (seat) => (seat.ever_joined ? cell(seat.quality) : "–");
const loss = (share) => (share === null ? "–" : toned(share >= 0.02 ? "warn" : "", percent(share)));
const losses = (recent, overall) => html("span", {}, loss(recent), toned("quiet", " / "), loss(overall));
const isChosen = ({ seat }) => String(seat) === chosen("seat");

const COLUMNS = [
  ["Seat", "", (seat) => seat.seat],
  ["Player", "name", (seat) => html("bdi", { "aria-current": isChosen(seat) }, seat.player)],
  ["Role", "", (seat) => seat.role],
  ["State", "", (seat) => html("span", {}, stateOf(seat), toned("bad", seat.desynced ? " desynced" : ""),
    toned("warn", seat.awaited ? " awaited" : ""))],
  ["Round trip", "number", measured((link) => microseconds(link.rtt_ms * 1000))],
  ["Jitter", "number", measured((link) => microseconds(link.jitter_ms * 1000))],
  ["Loss up, now / all", "number", measured((link) => losses(link.recent_loss_up, link.loss_up))],
  ["Loss down, now / all", "number", measured((link) => losses(link.recent_loss_down, link.loss_down))],
  ["Stalls", "number", measured((link) => link.stalls)],
  ["Rejoins", "number", measured((link) => link.reconnects)],
];

const factsOf = (start, end) => [
  `${room.players} connected`,
  room.seats.length > PAGE_SEATS && `${start + 1} to ${end} of ${whole(room.seats.length)} seats`,
  room.mode === "state" ? "state room" : `${whole(room.frames)} frames`,
  room.held_ms >= 1000 && `held for ${duration(room.held_ms / 1000)}`,
  `queue ${room.queue}`,
  room.epoch > 1 && `epoch ${room.epoch}`,
  room.standby && `standby ${room.standby}`,
].filter(Boolean).join(" · ");

function pageStart() {
  const index = Math.min(first ?? room.seats.findIndex(isChosen), room.seats.length - 1);
  return index < 0 ? 0 : index - (index % PAGE_SEATS);
}

function show(reasonIfNone) {
  const start = room ? pageStart() : 0;
  const seats = room ? room.seats.slice(start, start + PAGE_SEATS) : [];
  byId("room-name").textContent = chosenRoom();
  byId("room-facts").textContent = room ? factsOf(start, start + seats.length) : "";
  byId("seat-pages").hidden = !room || room.seats.length <= PAGE_SEATS;
  enable("previous-seats", start > 0);
  enable("next-seats", room !== null && start + PAGE_SEATS < room.seats.length);
  fillTable("seats", COLUMNS, seats, room ? "No seat is taken" : reasonIfNone);
}

export function showNoSeats(reason) {
  room = null;
  show(reason);
}

// `cores` are those of /status.
export function checkSeats(cores) {
  if (room && (cores[room.queue]?.stale ?? true)) showNoSeats("Unknown, since the room's core is not heard from");
}

function whereabouts(found) {
  if (!found) return "No room of this name is open in the fleet, or has lately ended";
  if (found.state === "closed") return `This room ended on ${found.node}: ${words(found.reason)}`;
  const isElsewhere = found.state !== "orphaned" && found.node !== byId("node").textContent;
  return isElsewhere ? `This room is on ${found.node}` : "This room is not open here, and no other node has it yet";
}

async function whereIs(name) {
  if (gone.name !== name || performance.now() - gone.time > LOOK_AGAIN_MS) {
    gone = { name, text: whereabouts(await read("find", { room: name })), time: performance.now() };
  }
  return gone.text;
}

export const refreshSeats = oneAtATime(async () => {
  const name = chosenRoom();
  let [details, reason] = [null, "A room's seats appear here"];
  try {
    details = name ? await read("rooms", { name }) : null;
    if (name && !details) reason = await whereIs(name);
  } catch (error) {
    reason = reasonOf(error);
  }
  if (name !== chosenRoom()) return;
  room = details;
  show(reason);
});

function turn(pages) {
  first = pageStart() + pages * PAGE_SEATS;
  show();
}

onPress("next-seats", () => turn(1));
onPress("previous-seats", () => turn(-1));
window.addEventListener("hashchange", () => {
  first = null;
  showNoSeats("Reading…");
  refreshSeats();
});

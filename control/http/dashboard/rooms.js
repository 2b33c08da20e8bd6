// One page of rooms, and the seats of the chosen one, which the address's fragment names.

import { byId, fillTable, html, toned } from "./dom.js";
import { duration, microseconds, percent, whole, words } from "./format.js";
import { read } from "./relay.js";

const PAGE_ROOMS = 10;
const SHOWN_SEATS = 200; // a state room may have thousands, and the table is made anew each second
const TONES = { running: "good", connected: "good", paused: "warn", away: "warn" };

let pageStarts = [""]; // the name that each page so far comes after
let next = null;
let latest = 0; // answers to older questions are ignored

const chosenName = () => new URLSearchParams(location.hash.slice(1)).get("room");
const stateOf = ({ state, reason }) =>
  toned(TONES[state] || "quiet", reason ? `${state}: ${words(reason)}` : state);

function roomLink(name, shown) {
  const link = html("a", { href: `#${new URLSearchParams({ room: name })}`, title: name }, name);
  if (name === shown) link.setAttribute("aria-current", "true");
  return link;
}

function showPage(page, shown) {
  fillTable("rooms", [
    ["Room", "name", ({ room }) => roomLink(room, shown)],
    ["Mode", "", (room) => room.mode],
    ["State", "", stateOf],
    ["Hz", "number", (room) => room.tick_hz],
    ["Age", "number", (room) => duration(Math.max(Date.now() - room.created_unix_ms, 0) / 1000)],
  ], page.rooms, page.total ? "No room has such a name" : "No room is open");
  byId("room-count").textContent =
    page.matching === page.total ? whole(page.total) : `${whole(page.matching)} of ${whole(page.total)}`;
  next = page.next;
  byId("next").disabled = next === null;
  byId("previous").disabled = pageStarts.length === 1;
}

const measured = (cell) => (seat) => (seat.ever_joined ? cell(seat.quality) : "–");
const loss = (share) => toned(share >= 0.02 ? "warn" : "", percent(share));

const SEAT_COLUMNS = [
  ["Seat", "", (seat) => seat.seat],
  ["Player", "name", ({ player }) => html("span", { title: player }, player)],
  ["Role", "", (seat) => seat.role],
  ["State", "", (seat) => html("span", {}, stateOf(seat), toned("bad", seat.desynced ? " desynced" : ""),
    toned("warn", seat.awaited ? " awaited" : ""))],
  ["Round trip", "number", measured((link) => microseconds(link.rtt_ms * 1000))],
  ["Jitter", "number", measured((link) => microseconds(link.jitter_ms * 1000))],
  ["Loss up", "number", measured((link) => loss(link.loss_up))],
  ["Loss down", "number", measured((link) => loss(link.loss_down))],
  ["Stalls", "number", measured((link) => link.stalls)],
  ["Rejoins", "number", measured((link) => link.reconnects)],
];

const factsOf = (room) => [
  `${room.players} connected`,
  room.seats.length > SHOWN_SEATS && `first ${SHOWN_SEATS} of ${whole(room.seats.length)} seats`,
  room.mode === "state" ? "state room" : `${whole(room.frames)} frames`,
  room.held_ms >= 1000 && `held for ${duration(room.held_ms / 1000)}`,
  `queue ${room.queue}`,
  room.epoch > 1 && `epoch ${room.epoch}`,
  room.standby && `standby ${room.standby}`,
].filter(Boolean).join(" · ");

function showSeats(name, room) {
  byId("room-name").textContent = name;
  byId("room-facts").textContent = room ? factsOf(room) : "";
  fillTable("seats", SEAT_COLUMNS, room ? room.seats.slice(0, SHOWN_SEATS) : [],
    name ? "This room is not open on this node" : "A room's seats appear here");
}

async function readAndShow() {
  const question = ++latest;
  const after = pageStarts[pageStarts.length - 1];
  const page = await read("rooms", { limit: PAGE_ROOMS, after, match: byId("search").value });
  if (question !== latest) return;
  if (!page.rooms.length && pageStarts.length > 1) {
    pageStarts.pop();
    await readAndShow();
    return;
  }
  const name = chosenName() || (page.rooms.length ? page.rooms[0].room : "");
  showPage(page, name);
  const room = name ? await read("rooms", { name }) : null;
  if (question === latest) showSeats(name, room);
}

// Any other failure needs no word here: the next reading of /status explains it.
function showRefusal({ status, message }) {
  if (status !== 403) return;
  for (const id of ["room-count", "room-name", "room-facts"]) byId(id).textContent = "";
  byId("next").disabled = byId("previous").disabled = true;
  fillTable("rooms", [], [], "Not shown without a token");
  fillTable("seats", [], [], message);
}

export const refreshRooms = () => readAndShow().catch(showRefusal);

function turnTo(starts) {
  pageStarts = starts;
  byId("next").disabled = byId("previous").disabled = true;
  refreshRooms();
}

byId("search").addEventListener("input", () => turnTo([""]));
byId("next").addEventListener("click", () => turnTo([...pageStarts, next]));
byId("previous").addEventListener("click", () => turnTo(pageStarts.slice(0, -1)));
window.addEventListener("hashchange", refreshRooms);

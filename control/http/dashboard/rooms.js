// One page of this node's rooms.

import { byId, enable, fillTable, html, onPress } from "./dom.js";
import { duration, whole } from "./format.js";
import { oneAtATime, read, reasonOf } from "./relay.js";
import { addressOf, chosenRoom, refreshSeats, stateOf } from "./seats.js";

const PAGE_ROOMS = 10;

let pageStarts = [""]; // the name that each page so far comes after
let next = null;
let liveQueues = new Set();

const roomLink = ({ room }) => html("a", { href: addressOf({ room }), "aria-current": room === chosenRoom() }, room);

function showPage(page) {
  fillTable("rooms", [
    ["Room", "name", roomLink],
    ["Mode", "", (room) => room.mode],
    ["State", "", (room) => stateOf(liveQueues.has(room.queue) ? room : { state: "unknown" })],
    ["Hz", "number", (room) => room.tick_hz],
    ["Age", "number", (room) => duration(Math.max(page.unix_ms - room.created_unix_ms, 0) / 1000)],
  ], page.rooms, page.total ? "No room has such a name" : "No room is open");
  byId("room-count").textContent =
    page.matching === page.total ? whole(page.total) : `${whole(page.matching)} of ${whole(page.total)}`;
  next = page.next;
  enable("next", next !== null);
  enable("previous", pageStarts.length > 1);
}

export function showNoRooms(reason) {
  byId("room-count").textContent = "";
  enable("next", false);
  enable("previous", false);
  fillTable("rooms", [], [], reason);
}

async function readAndShow() {
  const starts = pageStarts;
  const page = await read("rooms", { limit: PAGE_ROOMS, after: starts.at(-1), match: byId("search").value });
  if (starts !== pageStarts) return;
  if (!page.rooms.length && starts.length > 1) {
    turnTo(starts.slice(0, -1));
    return;
  }
  if (!chosenRoom() && page.rooms.length) {
    history.replaceState(null, "", addressOf({ room: page.rooms[0].room }));
    refreshSeats();
  }
  showPage(page);
}

const refresh = oneAtATime(() => readAndShow().catch((error) => showNoRooms(reasonOf(error))));

// `cores` are those of /status.
export function refreshRooms(cores) {
  liveQueues = new Set(cores.filter((core) => !core.stale).map((core) => core.queue));
  refresh();
}

function turnTo(starts) {
  pageStarts = starts;
  enable("next", false);
  enable("previous", false);
  refresh();
}

byId("search").addEventListener("input", () => turnTo([""]));
onPress("next", () => turnTo([...pageStarts, next]));
onPress("previous", () => turnTo(pageStarts.slice(0, -1)));
window.addEventListener("hashchange", refresh);

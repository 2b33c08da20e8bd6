// What is written over the game: the score, the leaderboard, news and the network read-out.
import { fixed } from "tickrelay";
import type { Match } from "../match.js";
import type { Happening } from "../simulation/rules.js";
import type { Comet, World } from "../simulation/world.js";
import { element, write } from "./elements.js";
import { colourOf } from "./paint.js";

const LEADERS = 8;
const NEWS_MS = 2600;
const COMPASS = ["east", "south-east", "south", "south-west", "west", "north-west", "north", "north-east"];

/** Give it the confirmed world, so that no rank is shown and then taken back. */
export function showStandings(match: Match, world: World): void {
  const ranked = world.comets.filter(({ away }) => !away).sort((a, b) => b.mass - a.mass);
  const rank = ranked.findIndex(({ seat }) => seat === match.room.seat);
  const listed = ranked.filter((_, i) => i < LEADERS || i === rank);
  element("leaderboard").replaceChildren(...listed.map((comet) => leaderRow(match, comet)));
  if (rank < 0) return;
  write("mass", ranked[rank].mass);
  write("rank", `rank ${rank + 1} of ${ranked.length}`);
  element("radar").setAttribute("aria-label", describe(ranked[rank]));
}

function describe({ course, boost }: Comet): string {
  const point = COMPASS[Math.round(fixed.toNumber(course) * COMPASS.length) & (COMPASS.length - 1)];
  return `${boost ? "Boosting" : "Flying"} ${point}`;
}

function leaderRow(match: Match, { seat, mass }: Comet): HTMLElement {
  const row = document.createElement("li");
  row.classList.toggle("me", seat === match.room.seat);
  row.style.setProperty("--colour", colourOf(seat));
  row.append(isolatedName(match, seat), String(mass));
  return row;
}

/** Keeps a right-to-left name from reordering the text around it. */
function isolatedName(match: Match, seat: number): HTMLElement {
  return Object.assign(document.createElement("bdi"), { textContent: match.nameOf(seat) });
}

export function showNews(match: Match, happenings: Happening[]): void {
  for (const burst of happenings.filter((happening) => happening.type === "burst")) {
    if (burst.seat === match.room.seat) announce("You flew into ", isolatedName(match, burst.by));
    else if (burst.by === match.room.seat) announce("You burst ", isolatedName(match, burst.seat), "!");
  }
}

export function announce(...parts: (string | Node)[]): void {
  element("news").replaceChildren(...parts);
  element("news").animate({ opacity: [0, 1, 1, 0], offset: [0, 0.05, 0.8, 1] }, NEWS_MS);
}

export function showNetwork({ room, session, checked, desyncs }: Match): void {
  const { rttMs, lossUp, lossDown, epoch } = room.stats;
  const percent = (share: number) => `${Math.round(100 * share)}%`;
  write("round-trip", `${Math.round(rttMs)} ms`);
  write("loss", `${percent(lossUp)} up, ${percent(lossDown)} down`);
  write("seat", `${room.seat} in ${room.name}`);
  write("frame", session.info.confirmedFrames - 1);
  write("rollbacks", session.info.rollbacks);
  write("hash", checked ? `${checked.hash.toString(16).padStart(16, "0")} at ${checked.frame}` : "");
  write("desyncs", desyncs);
  write("moves", epoch - 1);
}

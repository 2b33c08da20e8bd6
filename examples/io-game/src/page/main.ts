// The page's flow: the menu, joining, playing, and back to the menu with the reason.
import { joinLobby, TickrelayError } from "tickrelay";
import { Match } from "../match.js";
import { loadWorld } from "../simulation/snapshot.js";
import { TICK_HZ } from "../simulation/world.js";
import { Controls } from "./controls.js";
import { arena, element, nameField, progressBar, radar, write } from "./elements.js";
import { announce, showNetwork, showNews, showStandings } from "./hud.js";
import { explainError, explainReason, SEAT_GONE } from "./problems.js";
import { Scene } from "./scene.js";

const HUD_INTERVAL_MS = 200;
/** Less than this is caught up on without the progress bar. */
const HICCUP_FRAMES = 2 * TICK_HZ;
/** 400 ms. On a longer round trip the game waits. */
const MAX_PREDICTION = 12;
const LONGEST_PICTURE_S = 0.25;
/** As long as the room keeps a seat. */
const RETURN_MS = 60_000;
const RETRY_MS = 1000;
const RECONNECTING = "Connection lost. Reconnecting…";

const scene = new Scene(arena, radar);
const controls = new Controls(arena, element("boost"));
let match: Match | undefined;

function show(screen: "menu" | "joining" | "playing"): void {
  document.body.dataset.screen = screen;
}

function isPlaying(): boolean {
  return document.body.dataset.screen === "playing";
}

function showProgress(stage: string, share: number): void {
  write("stage", stage);
  progressBar.value = share;
  show("joining");
}

/** A tab that was playing keeps trying for its seat through an outage. */
async function findRoom(): ReturnType<typeof joinLobby> {
  const returnBy = sessionStorage.getItem("playing") ? performance.now() + RETURN_MS : 0;
  showProgress(returnBy ? "Returning to your match…" : "Finding a room…", 0);
  for (;;) {
    try {
      return await joinLobby({ url: "lobby", quick: true, metadata: nameField.value, timeoutMs: 5000 });
    } catch (error) {
      const isOutage = error instanceof TickrelayError && ["unreachable", "unavailable"].includes(error.code);
      if (!isOutage || performance.now() > returnBy) throw error;
    }
    showProgress(RECONNECTING, 0);
    await new Promise((resolve) => setTimeout(resolve, RETRY_MS));
  }
}

/** Resolves to why it ended. */
async function play(): Promise<string> {
  const { room, seatLost } = await findRoom();
  sessionStorage.setItem("playing", "yes");
  showProgress("Joining…", 0);
  if (seatLost) announce(SEAT_GONE, " This is a new comet.");
  room.on("reconnecting", () => {
    const stop = room.on("joined", () => {
      announce("You are back, with the mass that you had.");
      stop();
    });
  });
  const joined = new Match(room, {
    steer: () => controls.read(),
    watch(world, happenings) {
      scene.record(world, happenings);
      showNews(joined, happenings);
    },
  }, MAX_PREDICTION);
  match = joined;
  room.on("progress", ({ progress }) => {
    const { relayFrame, nextFrame } = room.stats;
    if (isPlaying() && relayFrame - nextFrame < HICCUP_FRAMES) return;
    showProgress(`Catching up with the match… ${Math.floor(100 * progress)}%`, progress);
  });
  return explainReason(await room.closed);
}

async function playThenShowMenu(): Promise<void> {
  write("problem", await play().catch(explainError));
  sessionStorage.removeItem("playing");
  match = undefined;
  show("menu");
  nameField.focus();
}

function refresh(): void {
  if (!match) return;
  const { room, session } = match;
  element("trouble").hidden = room.status !== "reconnecting";
  if (room.status === "reconnecting") write(isPlaying() ? "trouble" : "stage", RECONNECTING);
  if (session.info.frames > 0 && (isPlaying() || room.status === "live")) {
    show("playing");
    showStandings(match, loadWorld(session.confirmedState));
    showNetwork(match);
  }
}

function animate(before: number): void {
  requestAnimationFrame((now) => {
    const seconds = Math.min((now - before) / 1000, LONGEST_PICTURE_S);
    animate(now);
    match?.session.update();
    scene.draw(seconds, controls.read(), isPlaying() ? match : undefined);
  });
}

element("menu").addEventListener("submit", (event) => {
  event.preventDefault();
  sessionStorage.setItem("name", nameField.value);
  nameField.blur();
  void playThenShowMenu();
});
nameField.value = sessionStorage.getItem("name") ?? "";
if (sessionStorage.getItem("playing")) void playThenShowMenu();
setInterval(refresh, HUD_INTERVAL_MS);
requestAnimationFrame(animate);

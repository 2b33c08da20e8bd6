// Usage: node dist/bots.js SERVER_URL COUNT
// Each bot is a client like any other, with its own ticket, connection and simulation.
import { setTimeout as sleep } from "node:timers/promises";
import { joinLobby } from "tickrelay";
import { Match } from "../match.js";
import { newPilot } from "./pilot.js";

const NAMES = ["Halley", "Encke", "Biela", "Kohoutek", "Hyakutake", "Lovejoy", "Borrelly", "Tempel"];
const PAUSE_MS = 5000;

async function keepPlaying(server: string, name: string): Promise<never> {
  for (;;) {
    try {
      const { room } = await joinLobby({ url: new URL("lobby", server).href, quick: true, metadata: name });
      // A bot needs no prediction, and a session that nobody updates follows the frames by itself.
      const { session } = new Match(room, { steer: newPilot() }, 0);
      console.log(`${name} plays in ${room.name}`);
      console.log(`${name} is out: ${await room.closed}`, session.error ?? "");
    } catch (error) {
      console.error(`${name} cannot join: ${(error as Error).message}`);
    }
    await sleep(PAUSE_MS);
  }
}

const [server = "", count = ""] = process.argv.slice(2);
if (!/^https?:\/\//.test(server) || !/^[1-9]\d{0,2}$/.test(count)) {
  console.error("Usage: bots.js SERVER_URL COUNT    (COUNT is 1 to 999)");
  process.exit(2);
}
for (let i = 0; i < Number(count); i++) void keepPlaying(server, `${NAMES[i % NAMES.length]} (bot)`);

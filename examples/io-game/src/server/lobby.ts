// Drop-in rooms: a player gets a seat in one that has some, or else in a new one.
import { Refusal, type LobbyOptions } from "tickrelay/lobby";
import { HASH_INTERVAL } from "../match.js";
import { SEATS, SNAPSHOT_KB, TICK_HZ } from "../simulation/world.js";

const LONGEST_NAME = 24;

export const LOBBY: LobbyOptions = {
  name: "comets",
  modes: {
    arena: {
      max_players: SEATS,
      drop_in: true,
      tick_hz: TICK_HZ,
      hash_interval: HASH_INTERVAL,
      snapshot_kb: SNAPSHOT_KB,
      snapshot_interval_ms: 5000,
      start_timeout_ms: 0,
      away_after_ms: 3000,
      grace_ms: 60_000,
      empty_timeout_ms: 60_000,
      replay: false,
    },
  },
  // Everyone is anonymous, and a nickname is only metadata.
  authenticate(_, { metadata = "" }) {
    const name = metadata.trim();
    if (name === "" || name.length > LONGEST_NAME || /\p{Cc}/u.test(name)) {
      throw new Refusal(`A name is 1 to ${LONGEST_NAME} characters on one line.`);
    }
    return { metadata: name, key: "" };
  },
};

/** A session without a room: replays, local games and the sync test. */

import { checkInteger, checkSize, copyOf } from "../base/arguments.js";
import { NO_BYTES } from "../wire/bytes.js";
import type { Entry } from "../wire/entries.js";
import { TickrelayError } from "../wire/errors.js";
import { encodeText } from "../wire/text.js";
import type { ConfirmedFrame } from "./game.js";
import type { Timeline } from "./timeline.js";

const PLAYERS_MAX = 128;
const SEED = "a local session\0";

export class Offline {
  private lastEntriesFrame = 0;

  constructor(private readonly timeline: Timeline, private readonly isSyncTest: boolean) {}

  play(frame: ConfirmedFrame): void {
    if (this.isSyncTest) this.timeline.state(frame.number);
    const entries = this.timeline.confirm(frame);
    if (this.isSyncTest) this.rollBackAndCompare(frame.number, entries);
    this.timeline.info.fraction = 1;
  }

  /** Made of the game's own inputs. */
  localFrame(players: number): ConfirmedFrame {
    const { game, info: { confirmedFrames: number }, inputs: { standing: { length } } } = this.timeline;
    checkInteger("players", players, number > 0 ? length : 1, number > 0 ? length : PLAYERS_MAX);
    if (!game.input) throw new TickrelayError("not_allowed", "a local game needs an input()");
    const entries: Entry[] = number > 0 ? [] : [{ type: "start", seed: encodeText(SEED), metadata: NO_BYTES }];
    for (let seat = 0; seat < players && number === 0; seat++) {
      entries.push({ type: "seat", seat, role: "player", name: `player ${seat}`, metadata: NO_BYTES });
      entries.push({ type: "joined", seat });
    }
    for (let seat = 0; seat < players; seat++) {
      const data = copyOf(game.input(number, seat));
      checkSize("the input (see the game's inputBytes)", data, game.inputBytes);
      entries.push({ type: "input", seat, sequence: number & 0xffff, data });
    }
    return { number, entries };
  }

  /** Only the newest frame's entries are kept, so it goes back no further than the last that had any. */
  private rollBackAndCompare(newest: number, entries: Entry[]): void {
    const { timeline } = this;
    const first = Math.max(newest + 2 - timeline.ringSize, this.lastEntriesFrame);
    const expected = Array.from({ length: newest + 2 - first }, (_, i) => timeline.state(first + i));
    timeline.rollBack(first);
    this.compare(timeline.game.save(), expected[0], first);
    for (let frame = first; frame <= newest; frame++) {
      // Marked as predicted wherever a room could have it so, as no rule may read the mark.
      timeline.step(frame === newest && entries.length > 0, frame === newest ? entries : []);
      this.compare(timeline.state(frame + 1), expected[frame + 1 - first], frame);
    }
    if (entries.length > 0) this.lastEntriesFrame = newest + 1;
  }

  private compare(found: Uint8Array, expected: Uint8Array, frame: number): void {
    let byte = 0;
    while (byte < found.length && found[byte] === expected[byte]) byte++;
    if (byte === Math.max(found.length, expected.length)) return;
    this.timeline.info.mismatch = { frame, byte };
    throw new TickrelayError("out_of_sync", `frame ${frame} came out otherwise after a rollback, from byte ${byte} on`);
  }
}

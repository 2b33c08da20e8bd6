/** Keeps a world in step with a room. It is the same in a browser and in Node.js. */
import { type Frame, type Room, StateHash } from "tickrelay";
import { explainDesyncs } from "./desyncs.js";
import { emptyWorld, load, save, simulate } from "./world.js";

export class Match {
  world = emptyWorld();
  private sentKeys?: number;

  constructor(private readonly room: Room) {
    room.on("frame", (frame) => {
      simulate(this.world, frame.entries);
      this.report(frame);
    });
    room.on("snapshot", ({ state }) => this.world = load(state));
    room.on("forked", () => this.world = emptyWorld());
    explainDesyncs(room, () => save(this.world));
  }

  steer(keys: number): void {
    if (keys !== this.sentKeys && this.room.sendInput(Uint8Array.of(keys))) this.sentKeys = keys;
  }

  private report(frame: Frame): void {
    const state = save(this.world);
    this.room.reportHash(frame.number, new StateHash().bytes(state).value());
    if (frame.entries.some(({ type }) => type === "snapshotWanted")) {
      this.room.offerSnapshot(frame.number, state);
    }
  }
}

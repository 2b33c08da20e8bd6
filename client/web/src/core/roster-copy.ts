/** What a game that loads is shown of its room before any frame: who is there, and who is ready. */

import type { Roster, RosterSeat } from "../base/events.js";
import { equal, Reader, type Writer } from "../wire/bytes.js";
import { PART } from "../wire/datagram.js";
import { ACTORS_MAX, type Entry, readEntry } from "../wire/entries.js";

const PRESENCES = ["absent", "loading", "ready", "away"] as const;
const PRESENCE_BYTES = 5;
const NONE = 0xff;
const ASK_EVERY_MS = 125;

export class RosterCopy {
  /** The last that was whole. */
  roster: Roster | undefined;
  private hasChanged = false;
  private askAt = 0;
  private presence: Uint8Array | undefined;
  private start: Extract<Entry, { type: "start" }> | undefined;
  private readonly holders = new Map<number, Omit<RosterSeat, "presence"> & { generation: number }>();

  takePresence(body: Uint8Array): void {
    if (this.presence && equal(body, this.presence)) return;
    this.presence = body.slice(0, ACTORS_MAX * PRESENCE_BYTES);
    this.assemble();
  }

  /** True if it wants to ask for more at once. */
  takeEntries(bytes: Uint8Array): boolean {
    const before = this.firstLacking;
    for (const { kind, body } of new Reader(bytes).parts()) {
      const reader = new Reader(body);
      const entry = readEntry(kind, reader);
      if (entry?.type === "start") this.start = entry;
      if (entry?.type === "seat" && entry.seat < ACTORS_MAX) {
        this.holders.set(entry.seat, { ...entry, generation: reader.u32() });
      }
    }
    if (this.firstLacking === before) return false;
    this.assemble();
    if (this.firstLacking === NONE) return false;
    this.askAt = 0;
    return true;
  }

  ask(parts: Writer, now: number): void {
    if (now < this.askAt) return;
    this.askAt = now + ASK_EVERY_MS;
    parts.part(PART.rosterWanted, Uint8Array.of(this.firstLacking));
  }

  /** The roster, once after each change. */
  next(): Roster | undefined {
    const changed = this.hasChanged ? this.roster : undefined;
    this.hasChanged = false;
    return changed;
  }

  /** Leaves out those who are gone. */
  private get listed(): { seat: number; presence: RosterSeat["presence"]; generation: number }[] {
    const listed = [];
    const reader = new Reader(this.presence ?? new Uint8Array());
    for (let seat = 0; reader.left >= PRESENCE_BYTES; seat++) {
      const [code, generation] = [reader.u8(), reader.u32()];
      if (code < PRESENCES.length) listed.push({ seat, presence: PRESENCES[code], generation });
    }
    return listed;
  }

  /** START has roster index 0, and seat i has i + 1. */
  private get firstLacking(): number {
    const lacking = this.listed.find(({ seat, generation }) => this.holders.get(seat)?.generation !== generation);
    return !this.start ? 0 : lacking ? lacking.seat + 1 : NONE;
  }

  private assemble(): void {
    if (!this.start || !this.presence || this.firstLacking !== NONE) return;
    const seats = this.listed.flatMap(({ seat, presence }) => {
      const holder = this.holders.get(seat);
      return holder ? [{ seat, role: holder.role, name: holder.name, metadata: holder.metadata, presence }] : [];
    });
    this.roster = { seed: this.start.seed, metadata: this.start.metadata, seats };
    this.hasChanged = true;
  }
}

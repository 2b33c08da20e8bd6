/** The STATE parts of one connection, and their acknowledgement. */

import { ahead16, type Reader, Writer } from "../wire/bytes.js";
import { PART } from "../wire/datagram.js";

const NO_HOST = 0xffff;
const SYNCED = 1;
const PAUSED = 2;
const DECLINES_HOST = 1;
const HELD_BITS = 64;

export interface StateHead {
  tick: number;
  serial: number;
  host: number | undefined;
  term: number;
  view: number;
  synced: boolean;
  paused: boolean;
}

export function readStateHead(body: Reader): StateHead {
  const [tick, serial] = [body.u32(), body.u16()];
  const [host, term] = [body.u16(), body.u16()];
  const [view, flags] = [body.u8(), body.u8()];
  const [synced, paused] = [Boolean(flags & SYNCED), Boolean(flags & PAUSED)];
  return { tick, serial, host: host === NO_HOST ? undefined : host, term, view, synced, paused };
}

export class StateStream {
  tick = 0;
  view: number | undefined;
  /** Whether all of the view has come. */
  synced = false;
  private newestSerial = 0;
  /** Bit i: `newestSerial - i`. */
  private taken = BigInt(0);

  follow({ tick, view }: StateHead): void {
    this.synced &&= view === this.view;
    this.tick = tick;
    this.view = view;
  }

  noteTaken(serial: number): void {
    const ahead = ahead16(serial, this.newestSerial);
    if (ahead > 0) this.newestSerial = serial;
    const shifted = this.taken << BigInt(Math.max(0, ahead));
    this.taken = BigInt.asUintN(HELD_BITS, shifted | BigInt(1) << BigInt(Math.max(0, -ahead)));
  }

  /** False if there is no space. */
  writeHeld(parts: Writer, declinesHost: boolean): boolean {
    const body = new Writer().u16(this.newestSerial).u64(this.taken);
    const held = (declinesHost ? body.u8(DECLINES_HOST) : body).finish();
    if (held.length > parts.bodyLeft) return false;
    parts.part(PART.stateHeld, held);
    return true;
  }
}

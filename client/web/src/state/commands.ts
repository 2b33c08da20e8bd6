/**
 * Commands, which travel in two of an entity's properties, and so outlast a change of host. The owner's has a u16
 * number and the sized commands from that one on, and the other the next to apply.
 */

import { Malformed, Reader, Writer } from "../wire/bytes.js";

/** If a host is deposed, its last writes are undone, and its own commands are needed again. */
const APPLIED_KEPT_BY_HOST = 16;

export interface Backlog {
  first: number;
  /** So many of the first. */
  applied: number;
  commands: Uint8Array[];
}

/** Beside it are the list's number, and its own length in one byte or two. */
export function commandBytesMax(capacity: number): number {
  return capacity - (capacity - 3 < 128 ? 3 : 4);
}

export function readBacklog(list: Uint8Array, next: number): Backlog {
  const reader = new Reader(list);
  const commands = [];
  let first = next;
  try {
    first = reader.u16();
    while (reader.left > 0) commands.push(new Uint8Array(reader.sized()));
  } catch (error) {
    if (!(error instanceof Malformed)) throw error;
  }
  const applied = (next - first) & 0xffff;
  // After a crash, the count is zero until its writer is back.
  return { first, applied: applied > commands.length ? 0 : applied, commands };
}

/** The list with one more command. Undefined if it would be longer than `capacity`, with `unconfirmed` ones kept. */
export function extendBacklog(
  { first, applied, commands }: Backlog, command: Uint8Array, capacity: number, wasHost: boolean, unconfirmed: number,
): Uint8Array | undefined {
  const spare = Math.max(0, applied - unconfirmed);
  const unwanted = Math.max(0, applied - (wasHost ? APPLIED_KEPT_BY_HOST : 0));
  for (let dropped = Math.min(unwanted, spare); dropped <= spare; dropped++) {
    const list = new Writer().u16(first + dropped);
    for (const each of commands.slice(dropped)) list.sized(each);
    const bytes = list.sized(command).finish();
    if (bytes.length <= capacity) return bytes;
  }
  return undefined;
}

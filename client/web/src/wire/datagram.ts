/** The datagrams of a connection, and the records in them. */

import { concat, equal, NO_BYTES, Reader, Writer } from "./bytes.js";
import { cipher, type ConnectionKeys, digest, DIGEST_BYTES, tag, TAG_BYTES } from "./crypto.js";

export const DATAGRAM_MAX = 1200;
export const FRAME_BYTES_MAX = 512 * 1024;
export const UPLINK_PARTS_MAX = DATAGRAM_MAX - 28;
export const STAMPS_PER_MS = 4;

export const TYPE = {
  join: 1, challenge: 2, welcome: 3, refusal: 4, uplink: 5, frames: 6, notice: 7, probe: 8, ping: 9, pong: 10,
  redirect: 11, summons: 12, evidence: 13, versions: 14, direct: 16,
} as const;

export const PART = {
  inputs: 1, reports: 2, path: 3, keyWanted: 4, receipt: 5, piece: 6, key: 7, waiting: 8, close: 9, move: 10,
  checkpointHeld: 11, historyWanted: 12, schema: 13, state: 14, stateHeld: 15, mail: 16, behind: 17, preview: 18,
  lead: 19, rosterWanted: 20, presence: 21, roster: 22, peersWanted: 23, peers: 24,
} as const;

const NOT_TICKING = 0xffff;
const FRAMES_TAGGED_BYTES = 32;
const RECORD = { sizeMask: 0x7ff, encrypted: 0x4000, endsFrame: 0x8000 };

export interface LinkHead {
  packet: number;
  highest: number;
  received: number;
  stamp: number;
  echo: number;
}

export interface LogRecord {
  /** Not covered by the tag, as anyone on the path can drop or add records at a datagram's front. */
  number: number;
  frame: number;
  endsFrame: boolean;
  /** Names the key of `entries`, if they are encrypted. */
  label: number | undefined;
  entries: Uint8Array;
  /** The whole record, as it was sent. */
  bytes: Uint8Array;
  chainBefore: Uint8Array;
  /** The chain after it. */
  chain: Uint8Array;
  /** The relay's proof of that chain, if it came with one. */
  proof?: Uint8Array;
}

/** FRAMES, which has no parts, or NOTICE, which has no records. */
export interface Downlink {
  nextReport: number;
  nextInput: number;
  link: LinkHead;
  /** The low 16 bits. */
  nextFrame: number;
  /** Undefined while the room does not tick. */
  untilSealMs: number | undefined;
  records: LogRecord[];
  parts: Uint8Array;
}

/** Seals and opens the datagrams of one connection. */
export class DatagramCodec {
  constructor(
    private readonly keys: ConnectionKeys,
    private readonly connection: number,
    private readonly encrypted: boolean,
  ) {}

  writeUplink(link: LinkHead, nextRecord: number, parts: Uint8Array): Uint8Array {
    const body = new Writer()
      .u32(TYPE.uplink | this.connection << 8)
      .u32(link.packet).u16(link.highest).u16(link.received).u16(link.stamp).u16(link.echo)
      .u32(nextRecord)
      .bytes(this.encrypted ? cipher(this.keys.upCipher, link.packet, parts) : parts)
      .finish();
    return concat(body, tag(this.keys.upTag, body));
  }

  /** Undefined if the tag is wrong. */
  readNotice(datagram: Uint8Array): Downlink | undefined {
    const reader = this.open(datagram);
    if (!reader) return undefined;
    const head = readHead(reader);
    const parts = this.encrypted ? cipher(this.keys.downCipher, head.link.packet, reader.rest()) : reader.rest();
    return { ...head, records: [], parts };
  }

  /** Undefined if the tag is wrong. */
  readFrames(datagram: Uint8Array): Downlink | undefined {
    const reader = new Reader(datagram.subarray(1));
    const head = readHead(reader);
    let number = reader.u32();
    const proof = reader.bytes(TAG_BYTES);
    let chain = reader.bytes(DIGEST_BYTES);
    const claimedTag = reader.bytes(TAG_BYTES);
    const records: LogRecord[] = [];
    do {
      const bytes = takeRecord(reader);
      const chainBefore = chain;
      chain = digest(chain, bytes);
      records.push({ ...readRecord(bytes), number: number++, bytes, chainBefore, chain });
    } while (reader.left > 0);
    const tagged = concat(datagram.subarray(0, FRAMES_TAGGED_BYTES), chain);
    if (!equal(tag(this.keys.downTag, tagged), claimedTag)) return undefined;
    const proven = records.filter((record) => record.endsFrame).pop();
    if (proven && proof.some((byte) => byte !== 0)) proven.proof = proof;
    return { ...head, records, parts: NO_BYTES };
  }

  /** The token, or undefined if the tag is wrong. */
  readProbe(datagram: Uint8Array): Uint8Array | undefined {
    return this.open(datagram)?.bytes(8);
  }

  /** What lies between the type and the tag. */
  private open(datagram: Uint8Array): Reader | undefined {
    const body = datagram.subarray(0, -TAG_BYTES);
    const isAuthentic = equal(tag(this.keys.downTag, body), datagram.subarray(-TAG_BYTES));
    return isAuthentic ? new Reader(body.subarray(1)) : undefined;
  }
}

function readHead(reader: Reader): Omit<Downlink, "records" | "parts"> {
  const [nextReport, nextInput] = [reader.u8(), reader.u16()];
  const link = {
    packet: reader.u32(), highest: reader.u16(), received: reader.u16(), stamp: reader.u16(), echo: reader.u16(),
  };
  const [nextFrame, untilSeal] = [reader.u16(), reader.u16()];
  const untilSealMs = untilSeal === NOT_TICKING ? undefined : untilSeal / STAMPS_PER_MS;
  return { nextReport, nextInput, link, nextFrame, untilSealMs };
}

/** The bytes of the next record. */
export function takeRecord(reader: Reader): Uint8Array {
  const head = reader.u16();
  return new Writer().u16(head).bytes(reader.bytes((head & RECORD.sizeMask) - 2)).finish();
}

export function readRecord(bytes: Uint8Array): Pick<LogRecord, "frame" | "endsFrame" | "label" | "entries"> {
  const reader = new Reader(bytes);
  const head = reader.u16();
  return {
    frame: reader.u32(),
    endsFrame: (head & RECORD.endsFrame) !== 0,
    label: head & RECORD.encrypted ? reader.u32() : undefined,
    entries: reader.rest(),
  };
}

/** A relay that holds the seat's keys, and seals whatever it is given. */

import { concat, Malformed, Reader, Writer } from "../../dist/wire/bytes.js";
import {
  cipher, type ConnectionKeys, connectionKeys, derive, digest, DIGEST_BYTES, tag,
} from "../../dist/wire/crypto.js";
import { takeRecord, TYPE } from "../../dist/wire/datagram.js";
import { NONCE_BYTES, type Welcome } from "../../dist/wire/handshake.js";

const SIGNATURE_BYTES = 16;
const OFFSET = { packet: 4, afterPacket: 8, parts: 20, chain: 32, records: 48 };

export const NONCE = new Uint8Array(NONCE_BYTES).fill(7);

export class Forger {
  private packets = 0x10000;
  private connection: { welcome: Welcome; keys: ConnectionKeys } | undefined;

  constructor(private readonly seatKey: Uint8Array) {}

  /** `body` is a datagram without its tag or signature. Its packet number counts from the last one's. */
  seal(body: Uint8Array, welcome: Welcome | undefined): Uint8Array {
    const [type] = body;
    if (type === TYPE.versions) return body;
    if (type < TYPE.frames || type > TYPE.probe || !welcome) {
      return concat(body, derive(SIGNATURE_BYTES, this.seatKey, "handshake", NONCE, body));
    }
    if (this.connection?.welcome !== welcome) {
      this.connection = { welcome, keys: connectionKeys(this.seatKey, NONCE, welcome.relayNonce) };
    }
    const { keys } = this.connection;
    if (type === TYPE.probe || body.length < OFFSET.parts) return concat(body, tag(keys.downTag, body));

    const packet = new Reader(body.subarray(OFFSET.packet)).u32() + this.packets++ >>> 0;
    const head = new Writer().bytes(body.subarray(0, OFFSET.packet)).u32(packet)
      .bytes(body.subarray(OFFSET.afterPacket, OFFSET.parts)).finish();
    const rest = body.subarray(OFFSET.parts);
    if (type === TYPE.frames) return sealFrames(concat(head, rest), keys);
    const notice = concat(head, welcome.encrypted ? cipher(keys.downCipher, packet, rest) : rest);
    return concat(notice, tag(keys.downTag, notice));
  }
}

function sealFrames(body: Uint8Array, keys: ConnectionKeys): Uint8Array {
  const records = body.subarray(OFFSET.records);
  let chain = body.subarray(OFFSET.chain, OFFSET.chain + DIGEST_BYTES);
  try {
    for (const reader = new Reader(records); reader.left > 0;) chain = digest(chain, takeRecord(reader));
  } catch (error) {
    if (!(error instanceof Malformed)) throw error;
  }
  const tagged = concat(body.subarray(0, OFFSET.chain), chain);
  return concat(body.subarray(0, OFFSET.records), tag(keys.downTag, tagged), records);
}

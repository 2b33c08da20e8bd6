/** A ping that needs no ticket, for choosing a region. */

import { TYPE } from "../wire/datagram.js";

const PING_BYTES = 32;
const PONG_BYTES = 17;
const TOKEN_BYTES = 8;

/** `token` is 8 random bytes. */
export function writePing(token: Uint8Array): Uint8Array {
  const datagram = new Uint8Array(PING_BYTES);
  datagram[0] = TYPE.ping;
  datagram.set(token.subarray(0, TOKEN_BYTES), 1);
  return datagram;
}

/** The token of the ping that it answers, or undefined if it is no answer. */
export function readPong(datagram: Uint8Array): Uint8Array | undefined {
  return datagram[0] === TYPE.pong && datagram.length >= PONG_BYTES ? datagram.slice(1, 1 + TOKEN_BYTES) : undefined;
}

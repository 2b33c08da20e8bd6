/** Transports for the scripted player. */

import { randomBytes, randomInt } from "node:crypto";
import { type OpenTransport, webSocketTransport } from "tickrelay";
import { udpTransport } from "tickrelay/node";
import WebSocket from "ws";

export const nodeWebSocketTransport = webSocketTransport((url, protocol) => new WebSocket(url, protocol));

/** Surrounds each datagram with garbage, damaged copies and an old one, and lets some overtake others. */
export const hostileTransport: OpenTransport = (context) => {
  const seen: Uint8Array[] = [];
  const receive = (datagram: Uint8Array) => {
    const flipped = Uint8Array.from(datagram);
    flipped[randomInt(flipped.length)] ^= 1 << randomInt(8);
    const noise = Buffer.concat([datagram.subarray(0, 1), randomBytes(randomInt(1300))]);
    seen.push(datagram);
    for (const bad of [flipped, noise, datagram.subarray(0, randomInt(datagram.length))]) context.receive(bad);
    setTimeout(() => {
      context.receive(datagram);
      context.receive(seen[randomInt(seen.length)]);
    }, randomInt(40));
  };
  return udpTransport()({ ...context, receive });
};

let changeSocket: (() => void) | undefined;

export function roam(): void {
  changeSocket?.();
}

/** UDP, from a new port after each `roam()`. */
export const roamingTransport: OpenTransport = (context) => {
  let current = udpTransport()(context);
  changeSocket = () => {
    current.close();
    current = udpTransport()(context);
  };
  return { send: (datagram, to) => current.send(datagram, to), close: () => current.close() };
};

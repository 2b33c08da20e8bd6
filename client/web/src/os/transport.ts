/** How datagrams get to a relay and back. They may be lost, repeated or reordered on the way. */

import type { Address } from "../wire/address.js";

export type Carrier = "udp" | "webtransport" | "websocket";

export interface TransportContext {
  /** The WebSocket URLs to try. */
  gateways: string[];
  /** By URL, for gateways that sign their own certificates. */
  certificateHashes?: Partial<Record<string, Uint8Array[]>>;
  /** Call it with each datagram that arrives. It is copied. */
  receive: (datagram: Uint8Array) => void;
  /** In milliseconds. */
  now: () => number;
}

export interface Transport {
  /** Drops what it cannot send now: the client repeats whatever matters. */
  send(datagram: Uint8Array, to: Address): void;
  close(): void;
  /** What went wrong last, for the error of a join that fails. */
  readonly problem?: string;
  readonly carrier?: Carrier;
}

export type OpenTransport = (context: TransportContext) => Transport;

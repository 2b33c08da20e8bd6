/** The only globals that the package uses. All but the timers may be missing. */

import { TickrelayError } from "../wire/errors.js";
import type { WebSocketLike } from "./websocket.js";
import type { WebTransportLike } from "./webtransport.js";

const platform = globalThis as unknown as {
  document?: { hidden?: boolean };
  performance?: { now(): number };
  crypto?: { getRandomValues(bytes: Uint8Array): Uint8Array };
  WebSocket?: new (url: string, protocol: string) => WebSocketLike;
  WebTransport?: new (url: string, options: object) => WebTransportLike;
};

declare function setTimeout(action: () => void, ms: number): unknown;
declare function clearTimeout(timer: unknown): void;

/** Gives a function that cancels it. */
export function after(ms: number, action: () => void): () => void {
  const timer = setTimeout(action, ms);
  return () => clearTimeout(timer);
}

export function isPageHidden(): boolean {
  return platform.document?.hidden ?? false;
}

export function defaultNow(): number {
  return (platform.performance ?? Date).now();
}

export function defaultRandom(size: number): Uint8Array {
  if (platform.crypto) return platform.crypto.getRandomValues(new Uint8Array(size));
  throw new TickrelayError("unsupported", "this platform has no crypto.getRandomValues: give join() a `random` option");
}

export function defaultWebSocket(url: string, protocol: string): WebSocketLike {
  if (platform.WebSocket) return new platform.WebSocket(url, protocol);
  throw new TickrelayError("unsupported", "this platform has no WebSocket: give join() a `transport` option");
}

export function defaultWebTransport(): typeof platform.WebTransport {
  return platform.WebTransport;
}

/** Datagrams through a gateway. One WebSocket reaches every relay of the fleet. */

import { TickrelayError } from "../wire/errors.js";
import { defaultWebSocket } from "./platform.js";
import { type Address, ADDRESS_BYTES } from "../wire/address.js";
import { concat } from "../wire/bytes.js";
import type { OpenTransport, Transport, TransportContext } from "./transport.js";

const PROTOCOL = "tickrelay.1";
/** Behind more than this, a datagram would be stale when it left. */
const BUFFERED_BYTES_MAX = 64 * 1024;
/** TCP can take minutes to notice that the network has changed. */
const SILENCE_MS = 4000;
const RETRY_MS = { first: 100, max: 3000 };

/** As much of the standard WebSocket as is needed. */
export interface WebSocketLike {
  binaryType?: string;
  readonly bufferedAmount?: number;
  onopen?: ((event: never) => void) | null;
  onmessage?: ((event: never) => void) | null;
  onclose?: ((event: never) => void) | null;
  onerror?: ((event: never) => void) | null;
  send(data: ArrayBuffer): void;
  close(): void;
}

export type OpenWebSocket = (url: string, protocol: string) => WebSocketLike;

/** It has no timer: the client keeps sending, and each send looks after the socket. */
class GatewayTransport implements Transport {
  problem: string | undefined;
  private socket: WebSocketLike | undefined;
  private isOpen = false;
  private urlIndex = 0;
  private failures = 0;
  private retryAt = -Infinity;
  private unansweredSince = Infinity;
  /** The newest message, while the socket opens. */
  private waiting: Uint8Array | undefined;

  constructor(private readonly context: TransportContext, private readonly openSocket: OpenWebSocket) {
    if (context.gateways.length === 0) {
      throw new TickrelayError("unsupported", "the ticket names no gateway: give the fleet one, or join() `gateways`");
    }
  }

  private get url(): string {
    return this.context.gateways[this.urlIndex % this.context.gateways.length];
  }

  send(datagram: Uint8Array, to: Address): void {
    const now = this.context.now();
    if (now > this.unansweredSince + SILENCE_MS) this.fail(this.isOpen ? "brought no answer" : "did not open");
    if (!this.socket && now >= this.retryAt) this.connect();
    if (!this.socket) return;
    this.unansweredSince = Math.min(this.unansweredSince, now);
    this.waiting = concat(to.bytes, datagram);
    this.sendWaiting();
  }

  close(): void {
    const { socket } = this;
    this.socket = undefined;
    this.isOpen = false;
    this.unansweredSince = Infinity;
    if (!socket) return;
    socket.onopen = socket.onmessage = socket.onclose = socket.onerror = () => undefined;
    socket.close();
  }

  private sendWaiting(): void {
    if (!this.socket || !this.isOpen || !this.waiting) return;
    if ((this.socket.bufferedAmount ?? 0) < BUFFERED_BYTES_MAX) this.socket.send(this.waiting.buffer);
    this.waiting = undefined;
  }

  private connect(): void {
    try {
      this.socket = this.openSocket(this.url, PROTOCOL);
    } catch (error) {
      if (error instanceof TickrelayError) throw error;
      this.fail(`cannot be opened (${String(error)})`);
      return;
    }
    this.problem ??= `the gateway ${this.url} did not open`;
    this.socket.binaryType = "arraybuffer";
    this.socket.onopen = () => {
      this.isOpen = true;
      this.problem = undefined;
      this.sendWaiting();
    };
    this.socket.onmessage = ({ data }: { data: ArrayBuffer | string }) => {
      if (typeof data === "string") return;
      this.failures = 0;
      this.unansweredSince = Infinity;
      this.context.receive(new Uint8Array(data).subarray(ADDRESS_BYTES));
    };
    this.socket.onclose = this.socket.onerror = () => {
      this.fail(this.isOpen ? "closed the connection" : "is down, or refuses this page's origin");
    };
  }

  /** Each URL is tried at once; after that the pauses grow, and differ between players. */
  private fail(how: string): void {
    this.problem = `the gateway ${this.url} ${how}`;
    this.close();
    this.urlIndex++;
    const rounds = Math.floor(++this.failures / this.context.gateways.length);
    const pauseMs = rounds === 0 ? 0 : Math.min(RETRY_MS.first * 2 ** rounds, RETRY_MS.max);
    this.retryAt = this.context.now() + pauseMs * (1 + Math.random()) / 2;
  }
}

/** Give `openSocket` where the platform's WebSocket is not the standard one. */
export function webSocketTransport(openSocket: OpenWebSocket = defaultWebSocket): OpenTransport {
  return (context) => new GatewayTransport(context, openSocket);
}

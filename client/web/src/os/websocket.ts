/** A gateway's link on a WebSocket, one message to a datagram. */

import { type GatewayLink, GatewayTransport, type LinkListener } from "./gateway.js";
import { defaultWebSocket } from "./platform.js";
import type { OpenTransport } from "./transport.js";

const PROTOCOL = "tickrelay.1";
/** Behind more than this, a datagram would be stale when it left. */
const BUFFERED_BYTES_MAX = 64 * 1024;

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

function linkOn(socket: WebSocketLike, listener: LinkListener): GatewayLink {
  socket.binaryType = "arraybuffer";
  socket.onopen = () => listener.opened();
  socket.onmessage = ({ data }: { data: ArrayBuffer | string }) => {
    if (typeof data !== "string") listener.received(new Uint8Array(data));
  };
  socket.onclose = (event?: { code?: number; reason?: string }) => listener.closed(event?.code, event?.reason);
  socket.onerror = () => listener.closed();
  return {
    send(message) {
      if ((socket.bufferedAmount ?? 0) < BUFFERED_BYTES_MAX) socket.send(message.buffer);
    },
    close: () => socket.close(),
  };
}

/** Give `openSocket` where the platform's WebSocket is not the standard one. */
export function webSocketTransport(openSocket: OpenWebSocket = defaultWebSocket): OpenTransport {
  return (context) =>
    new GatewayTransport("websocket", context, (url, listener) => linkOn(openSocket(url, PROTOCOL), listener));
}

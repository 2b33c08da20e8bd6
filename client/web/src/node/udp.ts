/** Datagrams straight to the relay. */

import { createSocket, type Socket } from "node:dgram";
import type { Address, OpenTransport, Transport, TransportContext } from "../index.js";

const RECEIVE_BUFFER_BYTES = 1024 * 1024;
const SILENCE_MS = 300;

class UdpTransport implements Transport {
  readonly carrier = "udp";
  private error: string | undefined;
  private unansweredSince = Infinity;
  private readonly sockets = new Map<Address["family"], Socket>();

  constructor(private readonly context: TransportContext) {}

  get problem(): string | undefined {
    if (this.context.now() < this.unansweredSince + SILENCE_MS) return undefined;
    return this.error ?? "the relay did not answer over UDP: it is down, or this network blocks UDP";
  }

  send(datagram: Uint8Array, to: Address): void {
    this.unansweredSince = Math.min(this.unansweredSince, this.context.now());
    const socket = this.sockets.get(to.family) ?? this.open(to.family);
    socket.send(datagram, to.port, to.host, (error) => {
      if (error) this.error = error.message;
    });
  }

  close(): void {
    for (const socket of this.sockets.values()) socket.close();
    this.sockets.clear();
  }

  /** A socket that fails is replaced at the next send, and the seat roams to the new one. */
  private open(family: Address["family"]): Socket {
    const socket = createSocket({ type: family === "IPv4" ? "udp4" : "udp6", recvBufferSize: RECEIVE_BUFFER_BYTES });
    socket.on("message", (datagram) => {
      this.error = undefined;
      this.unansweredSince = Infinity;
      this.context.receive(datagram);
    });
    socket.on("error", (error) => {
      this.error = error.message;
      if (this.sockets.get(family) !== socket) return;
      this.sockets.delete(family);
      socket.close();
    });
    this.sockets.set(family, socket);
    return socket;
  }
}

export function udpTransport(): OpenTransport {
  return (context) => new UdpTransport(context);
}

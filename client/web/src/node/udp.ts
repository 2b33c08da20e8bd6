/** Datagrams straight to the relay. */

import { createSocket, type Socket } from "node:dgram";
import type { Address, OpenTransport, Transport, TransportContext } from "../index.js";

const RECEIVE_BUFFER_BYTES = 1024 * 1024;

class UdpTransport implements Transport {
  problem: string | undefined;
  private readonly sockets = new Map<Address["family"], Socket>();

  constructor(private readonly context: TransportContext) {}

  send(datagram: Uint8Array, to: Address): void {
    const socket = this.sockets.get(to.family) ?? this.open(to.family);
    socket.send(datagram, to.port, to.host, (error) => {
      if (error) this.problem = error.message;
    });
  }

  close(): void {
    for (const socket of this.sockets.values()) socket.close();
    this.sockets.clear();
  }

  /** A socket that fails is replaced at the next send, and the seat roams to the new one. */
  private open(family: Address["family"]): Socket {
    const socket = createSocket({ type: family === "IPv4" ? "udp4" : "udp6", recvBufferSize: RECEIVE_BUFFER_BYTES });
    socket.on("message", this.context.receive);
    socket.on("error", (error) => {
      this.problem = error.message;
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

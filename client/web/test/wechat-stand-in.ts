/** The calls of WeChat's `wx` that the package makes, on Node.js's sockets. */

import { randomBytes } from "node:crypto";
import { createSocket } from "node:dgram";
import WebSocket from "ws";

type Listener = (event: object) => void;

export const wx = {
  getUserCryptoManager: () => ({
    getRandomValues({ length, success }: { length: number; success: Listener }): void {
      setImmediate(success, { randomValues: Uint8Array.from(randomBytes(length)).buffer });
    },
  }),

  createUDPSocket() {
    const socket = createSocket("udp4").on("error", () => undefined);
    return {
      bind: () => socket.bind(),
      close: () => socket.close(),
      onMessage: (listener: Listener) =>
        socket.on("message", (bytes) => listener({ message: Uint8Array.from(bytes).buffer })),
      send: ({ address, port, message }: { address: string; port: number; message: ArrayBuffer }) =>
        socket.send(new Uint8Array(message), port, address),
    };
  },

  connectSocket({ url, protocols }: { url: string; protocols: string[] }) {
    const socket = Object.assign(new WebSocket(url, protocols), { binaryType: "arraybuffer" });
    return {
      send: ({ data }: { data: ArrayBuffer }) => socket.send(new Uint8Array(data)),
      close: () => socket.close(),
      onOpen: (listener: Listener) => socket.on("open", () => listener({})),
      onMessage: (listener: Listener) => socket.on("message", (data) => listener({ data })),
      onClose: (listener: Listener) => socket.on("close", (code, why) => listener({ code, reason: String(why) })),
      onError: (listener: Listener) => socket.on("error", ({ message }) => listener({ errMsg: message })),
    };
  },
};

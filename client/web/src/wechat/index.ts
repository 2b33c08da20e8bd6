/** "tickrelay/wechat": `join()` on the sockets, the random bytes and the clock of a WeChat mini-game. */

import {
  join as joinAnywhere, type JoinOptions, type OpenTransport, type Room, TickrelayError, type WebSocketLike,
  webSocketTransport, withFallback,
} from "../index.js";
import { Writer } from "../wire/bytes.js";
import { derive } from "../wire/crypto.js";

const SEED_BYTES = 32;

function openSocket(url: string, protocol: string): WebSocketLike {
  const tell = (name: "onopen" | "onmessage" | "onclose" | "onerror") => (event: object) => {
    socket[name]?.(event as never);
  };
  const task = wx.connectSocket({
    url, protocols: [protocol], tcpNoDelay: true, fail: (cause) => void Promise.resolve(cause).then(tell("onerror")),
  });
  const socket: WebSocketLike = { send: (data) => task.send({ data }), close: () => task.close({}) };
  task.onOpen(tell("onopen"));
  task.onMessage(tell("onmessage"));
  task.onClose(tell("onclose"));
  task.onError(tell("onerror"));
  return socket;
}

const udp: OpenTransport = ({ receive }) => {
  const socket = wx.createUDPSocket();
  socket.onMessage(({ message }) => receive(new Uint8Array(message)));
  socket.bind();
  return {
    carrier: "udp",
    send: (datagram, to) => socket.send({ address: to.host, port: to.port, message: datagram.slice().buffer }),
    close: () => socket.close(),
  };
};

/** UDP, and a WebSocket to a gateway while that does not get through. */
export const weChatTransport: OpenTransport = (context) =>
  (context.gateways.length > 0 ? withFallback(udp, webSocketTransport(openSocket)) : udp)(context);

/** WeChat gives random bytes only by a callback, and a rejoin cannot wait, so they are derived from one seed. */
async function seededRandom(): Promise<(size: number) => Uint8Array> {
  const seed = await new Promise<Uint8Array>((resolve, reject) => wx.getUserCryptoManager().getRandomValues({
    length: SEED_BYTES,
    success: ({ randomValues }) => resolve(new Uint8Array(randomValues)),
    fail: ({ errMsg }) => reject(new TickrelayError("unsupported", `WeChat gave no random bytes: ${errMsg}`)),
  }));
  let count = 0;
  return (size) => derive(size, seed, "random", new Writer().u32(count++).finish());
}

/** WeChat's `performance.now()` counts microseconds on some devices. `Date.now()` may be set back. */
function steadyClock(): () => number {
  let [last, elapsed] = [Date.now(), 0];
  return () => {
    const now = Date.now();
    elapsed += Math.max(0, now - last);
    last = now;
    return elapsed;
  };
}

export async function join(ticket: string, options: JoinOptions = {}): Promise<Room> {
  const random = await seededRandom();
  return joinAnywhere(ticket, { transport: weChatTransport, now: steadyClock(), random, ...options });
}

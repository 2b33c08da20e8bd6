/** The gateway transport, on sockets and a clock that the test controls. */

import assert from "node:assert/strict";
import { test } from "node:test";
import { type Address, type WebSocketLike, webSocketTransport, webTransportTransport } from "tickrelay";

const RELAY: Address = { family: "IPv4", host: "203.0.113.10", port: 7700, bytes: new Uint8Array(18).fill(7) };

class FakeSocket implements WebSocketLike {
  bufferedAmount = 0;
  isClosed = false;
  sent: number[][] = [];
  onopen?: () => void;
  onclose?: (event?: object) => void;
  onmessage?: (event: { data: ArrayBuffer }) => void;

  constructor(readonly url: string) {}

  send(data: ArrayBuffer): void {
    this.sent.push([...new Uint8Array(data)]);
  }

  close(): void {
    this.isClosed = true;
  }
}

function setUp(gateways = ["ws://a", "ws://b"]) {
  const world = { now: 0, sockets: [] as FakeSocket[], received: [] as number[][] };
  const transport = webSocketTransport((url) => world.sockets[world.sockets.push(new FakeSocket(url)) - 1])({
    gateways, now: () => world.now, receive: (datagram) => world.received.push([...datagram]),
  });
  return { world, transport, send: (byte: number) => transport.send(Uint8Array.of(byte), RELAY) };
}

test("only the newest datagram waits for the socket, and none behind a full buffer", () => {
  const { world, send } = setUp();
  send(1);
  send(2);
  const [socket] = world.sockets;
  socket.onopen?.();
  socket.bufferedAmount = 1 << 20;
  send(3);
  socket.onmessage?.({ data: Uint8Array.of(...RELAY.bytes, 4).buffer });
  assert.deepEqual([socket.sent, world.received], [[[...RELAY.bytes, 2]], [[4]]]);
});

test("a socket that goes silent is closed, and the next URL is tried", () => {
  const { world, transport, send } = setUp();
  send(1);
  world.sockets[0].onopen?.();
  world.now = 5000;
  send(2);
  assert.deepEqual(world.sockets.map(({ url, isClosed }) => [url, isClosed]), [["ws://a", true], ["ws://b", false]]);
  assert.match(transport.problem ?? "", /ws:\/\/a brought no answer/);
});

test("a slow link may take 15 s to open, while the other URL is tried too", () => {
  const { world, send } = setUp();
  for (; world.now < 15_000; world.now += 100) send(1);
  world.sockets[0].onopen?.();
  assert.deepEqual(world.sockets.map(({ url, isClosed }) => [url, isClosed]), [["ws://a", false], ["ws://b", true]]);
  assert.equal(world.sockets[0].sent.length, 1);
});

test("a refusal's words stand until a gateway answers", () => {
  const { world, transport, send } = setUp();
  send(1);
  world.sockets[0].onopen?.();
  world.sockets[0].onclose?.({ code: 4429, reason: "too many" });
  send(2);
  world.sockets[1].onopen?.();
  assert.equal(transport.problem, "the gateway ws://a refuses: too many");
  world.sockets[1].onmessage?.({ data: Uint8Array.of(...RELAY.bytes, 4).buffer });
  assert.equal(transport.problem, undefined);
});

test("a gateway without WebTransport is not said to be down", async () => {
  const closed = Promise.reject(new Error("Opening handshake failed"));
  Object.assign(globalThis, { WebTransport: class { ready = closed; closed = closed; close = () => undefined; } });
  const transport = webTransportTransport()({ gateways: ["wss://a"], now: () => 0, receive: () => undefined });
  transport.send(Uint8Array.of(1), RELAY);
  await assert.rejects(closed);
  assert.equal(transport.problem, "the gateway wss://a cannot be reached over WebTransport");
});

test("gateways that are down are tried ever less often, but for ever", () => {
  const { world, send } = setUp();
  for (; world.now < 60_000; world.now += 100) {
    send(1);
    world.sockets.at(-1)?.onclose?.();
  }
  assert(world.sockets.length > 20 && world.sockets.length < 50, `${world.sockets.length} sockets`);
});

test("a ticket without a gateway is explained", () => {
  assert.throws(() => setUp([]), { code: "unsupported", message: /names no gateway/ });
});

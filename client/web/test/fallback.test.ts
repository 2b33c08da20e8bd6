/** The choice between two carriers, on links and a clock that the test controls. */

import assert from "node:assert/strict";
import { test } from "node:test";
import { type Address, type Carrier, type OpenTransport, withFallback } from "tickrelay";

import { Pieces } from "../dist/wire/pieces.js";

const RELAY: Address = { family: "IPv4", host: "203.0.113.10", port: 7700, bytes: new Uint8Array(18) };
const [UPLINK, PING, PONG] = [5, 9, 10];

class Network {
  now = 0;
  roundTripMs = 60;
  readonly blocked = new Set<Carrier>();
  readonly open = new Set<Carrier>();
  /** When the carrier changed. */
  readonly changes: number[] = [];
  private arrivals: { at: number; arrive(): void }[] = [];
  readonly transport = withFallback(this.link("udp"), this.link("websocket"))({
    gateways: [], now: () => this.now, receive: ([type]) => assert.equal(type, UPLINK, "a pong reached the client"),
  });

  /** The client sends 20 times a second. */
  run(ms: number): Carrier | undefined {
    for (const end = this.now + ms; this.now < end; this.now += 10) {
      const before = this.transport.carrier;
      const due = this.arrivals.filter(({ at }) => at <= this.now);
      this.arrivals = this.arrivals.filter(({ at }) => at > this.now);
      for (const arrival of due) arrival.arrive();
      if (this.now % 50 === 0) this.transport.send(Uint8Array.of(UPLINK), RELAY);
      if (this.transport.carrier !== before) this.changes.push(this.now);
    }
    return this.transport.carrier;
  }

  private link(carrier: Carrier): OpenTransport {
    return ({ receive }) => ({
      carrier,
      close: () => this.open.delete(carrier),
      send: (datagram) => {
        const answer = datagram[0] === PING ? Uint8Array.of(PONG, ...datagram.subarray(1)) : datagram;
        this.open.add(carrier);
        if (this.blocked.has(carrier)) return;
        this.arrivals.push({ at: this.now + this.roundTripMs, arrive: () => receive(answer) });
      },
    });
  }
}

test("it falls back within a second, returns within two, and then closes the fallback", () => {
  const network = new Network();
  assert.deepEqual([network.run(5000), [...network.open]], ["udp", ["udp"]]);
  network.blocked.add("udp");
  assert.equal(network.run(1000), "websocket");
  network.blocked.clear();
  assert.equal(network.run(2000), "udp");
  assert.deepEqual([network.run(3000), [...network.open]], ["udp", ["udp"]]);
});

test("a join on a network without UDP waits for no timeout", () => {
  const network = new Network();
  network.blocked.add("udp");
  assert.equal(network.run(400), "websocket");
});

test("neither a slow link nor a silent relay changes the carrier", () => {
  const network = Object.assign(new Network(), { roundTripMs: 900 });
  network.run(5000);
  network.blocked.add("udp").add("websocket");
  network.run(5000);
  network.blocked.clear();
  network.run(5000);
  assert.deepEqual(network.changes, []);
});

test("UDP that fails whenever it is used is tried ever less often", () => {
  const network = new Network();
  for (let step = 0; step < 6000; step++) {
    if (network.run(50) === "udp") network.blocked.add("udp");
    else network.blocked.clear();
  }
  assert.ok(network.changes.length > 6 && network.changes.length < 30, `${network.changes.length} changes`);
});

test("a message's halves join in either order, and never with another's", () => {
  const [sender, receiver] = [new Pieces(), new Pieces()];
  const [small, large, other] = [1023, 1024, 1218].map((size) => Uint8Array.from({ length: size }, (_, i) => i * size));
  const [[whole], [first, second], [third, fourth]] = [small, large, other].map((one) => sender.split(one, 1024));
  const joined = [second, whole, first, first, fourth, third, Uint8Array.of(0xc0), new Uint8Array()]
    .map((piece) => receiver.join(piece));
  assert.deepEqual(joined, [undefined, small, large, undefined, undefined, other, undefined, undefined]);
});

/** How often a client asks for a room whose relay is silent, and when it gives the room up. */

import assert from "node:assert/strict";
import { test } from "node:test";

import { Joining, type Outcome } from "../dist/core/joining.js";
import { Log } from "../dist/core/log.js";
import { Writer } from "../dist/wire/bytes.js";
import { derive, DIGEST_BYTES } from "../dist/wire/crypto.js";
import { TYPE } from "../dist/wire/datagram.js";
import { COOKIE_BYTES, NONCE_BYTES } from "../dist/wire/handshake.js";
import { readTicket } from "../dist/wire/ticket.js";
import { vectorsOf } from "./session.js";

const NO_SUCH_ROOM = 7;
const SIGNATURE_BYTES = 16;
const OFFSET = { nonce: 30, cookie: 58 };

/** A relay that waits gives cookies and nothing more, as when its control is away. */
type Behaviour = "dead" | "waits" | "refuses" | "welcomes";
type Relay = "owner" | "standby";

const welcome = (epoch: number) => new Writer().u8(TYPE.welcome).bytes(new Uint8Array(NONCE_BYTES)).u32(1).u8(0).u8(0)
  .u16(15).u16(0).u16(0).u32(epoch).u64(1n).u32(0).u32(0).u32(0).u32(0).u32(0).u32(60_000).u32(0).u32(0)
  .bytes(new Uint8Array(DIGEST_BYTES)).finish();

/** A client that has played, and whose relay has just fallen silent. */
class Search {
  readonly joinTimes: Record<Relay, number[]> = { owner: [], standby: [] };
  now = 0;
  /** Of the run that welcomes it. */
  epoch = 1;
  private readonly ticket = readTicket((vectorsOf("ticket") as { text: string }).text);
  private readonly joining: Joining;

  constructor(seed = 1) {
    this.ticket.standby = [{ ...this.ticket.node[0], bytes: new Uint8Array(18) }];
    const random = (size: number) => Uint8Array.from({ length: size }, () => seed = seed * 48271 % 0x7fffffff);
    this.joining = new Joining(this.ticket, new Log(undefined, 0), random);
    this.joining.start(0);
    assert.equal(this.run(10, { owner: "welcomes", standby: "dead" })?.type, "admitted");
    this.joinTimes.owner = [];
    this.joining.cancelAttempts(this.now);
    this.joining.start(this.now);
  }

  /** As after a REDIRECT to the owner's node. */
  follow(epoch: number): void {
    this.joining.follow(epoch, this.ticket.node, this.now);
    this.joining.start(this.now);
  }

  /** Stops at the first outcome. */
  run(durationMs: number, relays: Record<Relay, Behaviour>): Outcome | undefined {
    for (const end = this.now + durationMs; this.now < end; this.now++) {
      for (let join; (join = this.joining.transmit(this.now));) {
        const relay = join.to === this.ticket.node[0] ? "owner" : "standby";
        this.joinTimes[relay].push(this.now);
        const outcome = this.answer(join.datagram, relays[relay]);
        if (outcome) return outcome;
      }
    }
    return undefined;
  }

  private answer(join: Uint8Array, behaviour: Behaviour): Outcome | undefined {
    const hasCookie = join[OFFSET.cookie] !== 0;
    if (behaviour === "dead" || (behaviour === "waits" && hasCookie)) return undefined;
    const challenge = new Writer().u8(TYPE.challenge).bytes(new Uint8Array(COOKIE_BYTES).fill(1)).finish();
    const verdict = behaviour === "refuses" ? Uint8Array.of(TYPE.refusal, NO_SUCH_ROOM) : welcome(this.epoch);
    const body = hasCookie ? verdict : challenge;
    const nonce = join.subarray(OFFSET.nonce, OFFSET.nonce + NONCE_BYTES);
    const signature = derive(SIGNATURE_BYTES, this.ticket.seatKey, "handshake", nonce, body);
    return this.joining.receive(new Writer().bytes(body).bytes(signature).finish(), this.now);
  }
}

const LOST = { type: "refused", reason: "no_such_room" };

const gaps = (times: number[]) => times.slice(1).map((at, index) => at - times[index]);

test("JOINs slow down to 400 ms at a relay that has answered, and to a second at a dead one", () => {
  const search = new Search();
  search.run(20_000, { owner: "dead", standby: "waits" });
  const [owner, standby] = [gaps(search.joinTimes.owner), gaps(search.joinTimes.standby)];
  assert.ok(owner[0] <= 125 && owner.slice(-10).every((ms) => ms >= 750 && ms <= 1250));
  assert.ok(standby[1] <= 125 && standby.slice(-10).every((ms) => ms >= 300 && ms <= 500));
});

test("a client that hears neither relay keeps asking both twice a second", () => {
  const search = new Search();
  search.run(20_000, { owner: "dead", standby: "dead" });
  assert.ok(Object.values(search.joinTimes).flatMap(gaps).every((ms) => ms <= 500));
});

test("clients that lose their relay together do not ask together", () => {
  const searches = Array.from({ length: 20 }, (_, index) => new Search(index + 1));
  for (const search of searches) search.run(3000, { owner: "dead", standby: "waits" });
  for (const index of [0, 10]) assert.ok(new Set(searches.map(({ joinTimes }) => joinTimes.standby[index])).size > 10);
});

for (const [alive, dead] of [["standby", "owner"], ["owner", "standby"]] as const) {
  test(`the ${alive} tells of a loss though the ${dead} is dead`, () => {
    const search = new Search();
    const relays: Record<Relay, Behaviour> = { owner: "dead", standby: "dead", [alive]: "waits" };
    assert.equal(search.run(13_000, relays), undefined);
    assert.deepEqual(search.run(1500, { ...relays, [alive]: "refuses" }), LOST);
  });
}

test("two refusals are final at once, and one only after the other relay's silence of 3 s", () => {
  assert.deepEqual(new Search().run(100, { owner: "refuses", standby: "refuses" }), LOST);
  const search = new Search();
  assert.equal(search.run(2900, { owner: "dead", standby: "refuses" }), undefined);
  assert.deepEqual(search.run(1900, { owner: "dead", standby: "refuses" }), LOST);
});

test("a client that is cut off from its owner goes on while the standby's control is away", () => {
  const search = new Search();
  assert.equal(search.run(20_000, { owner: "dead", standby: "waits" }), undefined);
  assert.equal(search.run(1300, { owner: "welcomes", standby: "waits" })?.type, "admitted");
});

test("a client that was offline asks the owner before it believes the standby", () => {
  const search = new Search();
  search.run(10_000, { owner: "dead", standby: "dead" });
  const asked = search.joinTimes.standby.length;
  while (search.joinTimes.standby.length === asked) {
    assert.equal(search.run(1, { owner: "dead", standby: "refuses" }), undefined);
  }
  assert.equal(search.run(200, { owner: "welcomes", standby: "refuses" })?.type, "admitted");
});

test("a client that was sent to a run that never begins takes an earlier epoch after 3 s", () => {
  const search = new Search();
  const relays: Record<Relay, Behaviour> = { owner: "dead", standby: "welcomes" };
  search.follow(3);
  search.epoch = 2;
  assert.equal(search.run(2900, relays), undefined);
  assert.equal(search.run(700, relays)?.type, "admitted");
});

import assert from "node:assert/strict";
import { test } from "node:test";

import { Entities, entityId } from "../dist/state/entities.js";
import { Replica } from "../dist/state/replica.js";
import type { Declaration, Values } from "../dist/state/property.js";
import { Reader, Writer } from "../dist/wire/bytes.js";
import { eventsOf, FakeSession, give, hex, unhex, vectorsOf, written } from "./session.js";

const vectors = vectorsOf("state") as {
  properties: Declaration[];
  schema: string;
  edits: { edit: string; id: number; owner: number; flags: number; values?: Values; item: string }[];
  states: { part: string; event?: string; values?: Values; answer: string }[];
  term: string;
};

const ME = entityId(3);
const HOST = 0xfffe;

function valuesOf(shown: Values = {}): Values {
  return "name" in shown ? { ...shown, name: unhex(shown.name as unknown as string) } : shown;
}

const withHp = (update: Writer, hp: number) => update.u16(4).u8(hp);
const update = (kind: number, body: Writer) => new Writer().part(kind, body.finish()).finish();
const change = (id: number, hp: number) => update(0, withHp(new Writer().u32(id), hp));
const enter = (id: number, owner = 0, hp = 1) => update(1, withHp(new Writer().u32(id).u16(owner).u8(0), hp));
const leave = (id: number) => update(2, new Writer().u32(id).u8(1));
const move = (id: number, x: number) =>
  update(0, new Writer().u32(id).u16(1).bytes(new Uint8Array(Float32Array.of(x, 0).buffer)));

class Fixture {
  session = new FakeSession();
  replica = new Replica(this.session);
  entities = new Entities(this.session, this.replica, () => this.session.now);
  tick = 0;

  constructor(schema = vectors.schema) {
    this.replica.connect(this.session.welcome);
    give(this.replica, unhex(schema));
    assert.deepEqual(this.events(), [{ type: "schema" }]);
  }

  /** One tick's STATE. By default the relay has taken no edit. */
  receive(updates: Uint8Array[], { host = 0xffff, term = 0, view = 0, synced = false, nextInput = 0 } = {}): void {
    const body = new Writer().u32(++this.tick).u16(this.tick).u16(host).u16(term).u8(view).u8(Number(synced));
    for (const each of updates) body.bytes(each);
    this.session.now += 50;
    give(this.replica, new Writer().part(14, body.finish()).finish(), { nextInput });
  }

  events() {
    return eventsOf(this.replica);
  }

  /** The input items since the last call. */
  queued(): string {
    this.replica.beforeInputs();
    const parts = new Writer();
    this.session.inputs.write(parts, 1);
    return [...new Reader(parts.finish()).parts()].map(({ body }) => hex(body.subarray(2))).join();
  }

  hp(id: number) {
    return this.entities.get(id)?.values.hp;
  }
}

test("the vectors of a schema and of edits", () => {
  const room = new Fixture();
  assert.deepEqual(room.entities.properties, vectors.properties);
  for (const { edit, id, owner, flags, values, item } of vectors.edits) {
    const options = { owner, global: Boolean(flags & 1), outlives: Boolean(flags & 2) };
    if (edit === "spawn") room.entities.spawn(id, valuesOf(values), options);
    if (edit === "write") room.entities.set(id, valuesOf(values));
    if (edit === "give") room.entities.give(id, owner === HOST ? "host" : owner);
    if (edit === "remove") room.entities.remove(id);
    assert.equal(room.queued(), item);
  }
  assert.deepEqual(room.events(), []);
});

test("the vectors of updates", () => {
  const room = new Fixture();
  for (const { part, event: type, values, answer, ...fields } of vectors.states) {
    give(room.replica, unhex(part));
    const properties = type === "change" ? { properties: Object.keys(values ?? {}) } : {};
    assert.deepEqual(room.events(), type ? [{ type, ...fields, ...properties }] : []);
    for (const [name, value] of Object.entries(valuesOf(values))) {
      assert.deepEqual(room.entities.get(9)?.values[name], value);
    }
    assert.equal(hex(written(room.replica)), answer);
  }
  assert.equal(room.queued(), vectors.term);
});

test("a pending write, spawn or removal outweighs the relay's older word", () => {
  const room = new Fixture();
  room.receive([enter(1), enter(2)]);
  room.entities.set(1, { hp: 5 });
  room.entities.remove(2);
  room.entities.spawn(ME, { hp: 6 });
  room.queued();
  room.receive([change(1, 2), enter(2), leave(ME)]);
  assert.deepEqual([1, 2, ME].map((id) => room.hp(id)), [5, undefined, 6]);
  room.receive([change(1, 2), enter(2), leave(ME)], { nextInput: 3 });
  assert.deepEqual([1, 2, ME].map((id) => room.hp(id)), [2, 1, undefined]);
});

test("a tick's writes go as one, and the value that is there sends nothing", () => {
  const room = new Fixture();
  room.receive([enter(1)]);
  room.entities.set(1, { hp: 1 });
  assert.equal(room.queued(), "");
  for (let hp = 2; hp <= 9; hp++) room.entities.set(1, { hp });
  assert.equal(room.queued(), "030701000000040009");
});

test("a game that keeps moving is put back after too_fast", () => {
  const room = new Fixture();
  room.receive([enter(1)]);
  room.entities.set(1, { position: [99, 99] });
  room.receive([update(3, new Writer().u32(1).u8(4).u8(0)), enter(1)]);
  assert.deepEqual(room.entities.interpolate(1), [0, 0]);
  assert.equal(room.queued(), "");
});

test("unread events of one entity merge", () => {
  const room = new Fixture();
  room.receive([enter(1), enter(2), enter(3), change(1, 2), leave(3)]);
  assert.deepEqual(room.events(), [{ type: "enter", id: 1 }, { type: "enter", id: 2 }]);
  room.receive([change(1, 3), move(1, 1), change(1, 4), change(2, 3), leave(2), enter(2)]);
  assert.deepEqual(room.events(), [
    { type: "change", id: 1, properties: ["hp", "position"] },
    { type: "leave", id: 2, removed: true },
    { type: "enter", id: 2 },
  ]);
});

test("a new view drops what it does not bring again", () => {
  const room = new Fixture();
  room.receive([enter(1), enter(2)], { synced: true });
  room.events();
  room.entities.spawn(ME);
  room.receive([enter(1)], { view: 1 });
  assert.deepEqual(room.events(), []);
  room.receive([], { view: 1, synced: true });
  assert.deepEqual(room.events(), [{ type: "leave", id: 2, removed: false }, { type: "synced" }]);
  assert.deepEqual([...room.entities].map(({ id }) => id), [1, ME]);
});

test("a STATE that is cut off is not acknowledged", () => {
  const room = new Fixture();
  assert.throws(() => room.receive([enter(1).subarray(0, 5)]), /cut off/);
  assert.equal(hex(written(room.replica)), "0f0a" + "00".repeat(10));
});

test("a client is host only once it is synced, and says so on each connection", () => {
  const room = new Fixture();
  room.receive([], { host: 3, term: 258 });
  assert.deepEqual([room.entities.isHost, room.queued(), room.events()], [false, "", []]);
  room.receive([], { host: 3, term: 258, synced: true });
  assert.deepEqual([room.entities.isHost, room.queued()], [true, vectors.term]);
  written(room.replica);
  assert.equal(room.replica.deadline(), room.session.now + 100);
  room.replica.connect(room.session.welcome);
  assert.equal(room.queued(), vectors.term);
});

for (const host of [3, 1]) {
  test(`after a crash a seat spawns its own again, and the host's ${host === 3 ? "as host" : "go"}`, () => {
    const room = new Fixture();
    room.receive([enter(ME, 3, 7), enter(1, HOST, 8), enter(2)], { synced: true });
    room.events();
    room.replica.connect({ ...room.session.welcome, era: 1 });
    assert.equal(room.queued(), "020a00000400030000040007");
    room.receive([], { synced: true });
    assert.deepEqual(room.events().map(({ type }) => type), ["emptied", "leave", "synced"]);
    room.receive([], { host, term: 258, synced: true });
    assert.equal(room.hp(1), host === 3 ? 8 : undefined);
    assert.equal(room.queued(), host === 3 ? vectors.term + "020a01000000feff00040008" : "");
  });
}

test("after a crash a player leaves out the values that only others may write", () => {
  const hpOfAuthority = vectors.schema.replace("0102010100026870", "0108010100026870");
  const room = new Fixture(hpOfAuthority);
  room.session.welcome.role = "player";
  room.receive([enter(ME, 3, 7)]);
  room.replica.connect({ ...room.session.welcome, era: 1 });
  assert.equal(room.queued(), "0209000004000300000000");
});

const WRITE_HP_7 = "030701000000040007";
const blank = (id: number, ...flags: number[]) =>
  update(1, new Writer().u32(id).u16(0).u8(0).u16(0).bytes(Uint8Array.from(flags)));

/** Entity 1 of seat 0 had an `hp` of 7, which only `writers` may write, and the relay has crashed. */
function crashed(role: "player" | "authority", writers: string): Fixture {
  const room = new Fixture(vectors.schema.replace("0102010100026870", `01${writers}010100026870`));
  room.session.welcome.role = role;
  room.receive([enter(1, 0, 7)], { synced: true });
  room.replica.connect({ ...room.session.welcome, era: 1 });
  room.events();
  return room;
}

for (const lateMs of [0, 60_000]) {
  test(`after a crash an authority writes its values again, when the owner is ${lateMs} ms late`, () => {
    const room = crashed("authority", "08");
    if (lateMs) room.receive([], { synced: true });
    room.session.now += lateMs;
    if (lateMs) room.receive([], { synced: true });
    assert.equal(room.queued(), "");
    room.receive([blank(1)], { synced: true });
    assert.deepEqual([room.hp(1), room.queued()], [7, WRITE_HP_7]);
  });
}

test("no value from before a crash replaces a newer one, goes to a new owner, or waits for ever", () => {
  for (const [entered, lateMs, hp] of [[enter(1, 0, 2), 0, 2], [blank(1, 1), 0, 0], [blank(1), 70_000, 0]] as const) {
    const room = crashed("authority", "08");
    room.session.now += lateMs;
    room.receive([], { synced: true });
    room.receive([entered], { synced: true });
    assert.deepEqual([room.hp(1), room.queued()], [hp, ""]);
  }
});

for (const host of [3, 1]) {
  test(`after a crash the values of the host ${host === 3 ? "are written by" : "are left to"} the next`, () => {
    const room = crashed("player", "04");
    room.receive([blank(1)], { synced: true });
    assert.equal(room.queued(), "");
    room.receive([], { host, term: 258, synced: true });
    assert.deepEqual([room.hp(1), room.queued()], host === 3 ? [7, vectors.term + WRITE_HP_7] : [0, ""]);
  });
}

test("if no host is named after a crash, an authority spawns the host's entities again", () => {
  const room = new Fixture();
  room.receive([enter(1, HOST, 8)], { synced: true });
  room.replica.connect({ ...room.session.welcome, era: 1 });
  room.session.now += 10_000;
  room.receive([], { synced: true });
  assert.equal(room.queued(), "020a01000000feff00040008");
});

test("a steady walk is drawn steadily through a lost STATE, two ticks late, and never ahead", () => {
  const room = new Fixture();
  room.receive([enter(1)]);
  for (let x = 1; x <= 20; x++) {
    room.receive(x === 10 ? [] : [move(1, x)]);
    if (x > 2) assert.deepEqual(room.entities.interpolate(1), [x - 2, 0]);
  }
  room.session.now += 25;
  assert.deepEqual(room.entities.interpolate(1), [18.5, 0]);
  room.session.now += 1000;
  assert.deepEqual(room.entities.interpolate(1), [20, 0]);
  assert.equal(room.entities.interpolate(2), undefined);
});

test("a declared schema gives values their types", () => {
  const entities = new Fixture().entities.typed([
    { name: "position", type: "f32", length: 2, min: 0 },
    { name: "alive", type: "bool" },
  ]);
  const { values } = entities.spawn(ME, { position: [0.1, 2], alive: true });
  const typed: [readonly [number, number], boolean] = [values.position, values.alive];
  assert.deepEqual(typed, [[Math.fround(0.1), 2], true]);
  // @ts-expect-error: a position has two elements.
  assert.throws(() => entities.set(ME, { position: [1] }), /position: expected an array of 2/);
});

test("a wrong call names its cause, and changes nothing", () => {
  const room = new Fixture();
  const { entities } = room;
  room.receive([enter(1)]);
  const calls: [() => unknown, string, RegExp][] = [
    [() => entities.set(1, { hp: 9, mana: 1 }), "invalid", /no property "mana", only position, alive/],
    [() => entities.set(1, { hp: 256 }), "invalid", /hp: 256/],
    [() => entities.set(1, { hp: 1.5 }), "invalid", /hp: 1.5/],
    [() => entities.set(1, { alive: 1 }), "invalid", /boolean/],
    [() => entities.set(1, { name: new Uint8Array(17) }), "too_large", /name/],
    [() => entities.set(2, { hp: 1 }), "no_such_entity", /2/],
    [() => entities.spawn(1), "exists", /1/],
    [() => entities.spawn(0), "invalid", /id: 0/],
    [() => entities.spawn(ME, { tilt: 128 }), "invalid", /tilt/],
    [() => entities.give(1, -1), "invalid", /owner/],
    [() => entities.typed([{ name: "hp", type: "u16" }]).get(1), "invalid", /hp: the room has 1 of u8/],
  ];
  for (const [call, code, message] of calls) assert.throws(call, { code, message });
  assert.deepEqual([entities.size, room.hp(1), room.queued()], [1, 1, ""]);
});

const declinesHost = (room: Fixture) => written(room.replica).length === 13;

test("ticks come with the relay's without a timer, and go on by the clock for a second", () => {
  const room = new Fixture();
  room.session.wantsTicks = room.session.isHidden = () => true;
  for (let tick = 1; tick <= 3; tick++) {
    room.receive([]);
    assert.deepEqual(room.events(), [{ type: "tick", tick }]);
  }
  assert.ok(!declinesHost(room));
  assert.equal(room.replica.tickDueAt, room.session.now + 50);
  room.session.now += 5000;
  assert.equal(room.events().length, 20);
  room.receive([]);
  assert.deepEqual(room.events(), []);
});

test("a game declines to host while it is hidden without ticks, or takes no events", () => {
  const room = new Fixture();
  room.session.isHidden = () => true;
  assert.ok(declinesHost(room));
  room.session.isHidden = () => false;
  for (let tick = 0; tick <= 17; tick++) {
    assert.ok(!declinesHost(room));
    room.receive([]);
  }
  assert.ok(declinesHost(room));
  room.events();
  assert.ok(!declinesHost(room));
});

test("an angle is drawn the short way, and a jump once", () => {
  const step = new Uint8Array(Float64Array.of(Math.PI / 128).buffer);
  const angle = new Writer().u8(1).u8(255).u8(10).u8(2).u8(1).u16(1).sized(Uint8Array.of(97))
    .bytes(step).u32(-128).u32(127);
  const room = new Fixture(hex(new Writer().part(13, angle.finish()).finish()));
  const turn = (code: number, jumps: number) =>
    update(1, new Writer().u32(1).u16(0).u8(0).u8(1).u8(code).u8(jumps << 1));
  const drawn = () => Math.round(Number(room.entities.interpolate(1, "a")) / Math.PI * 128);
  room.receive([turn(248, 0)]);
  room.receive([turn(9, 0)]);
  room.session.now += 25;
  assert.equal(drawn(), 124);
  room.receive([turn(129, 1)]);
  assert.equal(drawn(), 1);
  room.receive([turn(200, 1)]);
  assert.equal(drawn(), 1);
});

// Drives the backend client through every op: check.mjs LIBRARY URL. It asks the test for faults on its output.
import assert from "node:assert/strict";
import { createInterface } from "node:readline";
import { Fleet } from "tickrelay/backend";

const [library, url] = process.argv.slice(2);
const module = await import(library);
const redis = module.createClient ? module.createClient({ url }) : new module.Redis(url, { enableReadyCheck: false });
redis.on("error", () => {});
if (module.createClient) await redis.connect();
const fleet = new Fleet(redis);
const answers = createInterface(process.stdin)[Symbol.asyncIterator]();

async function ask(fault) {
  console.log(fault);
  await answers.next();
}

const cursor = await fleet.cursor();
const { instance, node } = await fleet.create({ room: "m", players: [], max_players: 3, metadata: "dunes" });
assert.equal((await fleet.ticket({ room: "m", instance, player: "ann" })).seat, 0);
assert.equal((await fleet.start({ room: "m" })).state, "waiting");
for (const op of ["pause", "resume"]) await assert.rejects(fleet[op]({ room: "m" }), { code: "wrong_state" });
assert.equal((await fleet.find({ player: "Ann" })).seats[0].room, "m");
await fleet.kick({ room: "m", player: "ann" });
assert.equal((await fleet.get({ room: "m" })).free_seats, 3);
assert.equal((await fleet.list()).rooms[0].metadata, "dunes");
assert.equal((await fleet.drain({ node, wait: true })).stuck, 1);
assert.equal((await fleet.undrain({ node })).draining, false);
assert.equal((await fleet.nodes()).nodes[0].node, node);
await assert.rejects(fleet.get({ room: "\ud83d" }), { code: "invalid_request", message: /^room: a character/ });
await assert.rejects(fleet.create({ room: "x", players: [], tick_hz: 0 }), { code: "invalid_request" });

const seats = await Promise.all(Array.from({ length: 200 }, (_, i) =>
  fleet.join({ key: "k", player: `p${i}`, max_players: 10 })));
assert.deepEqual(seats.map(({ player }) => player), seats.map((_, i) => `p${i}`));
await ask("count");

await ask("lose a reply");
await fleet.close({ room: "m" });

const life = [];
for await (const event of fleet.events({ after: cursor })) {
  if (event.room === "m" && life.push(event) && event.event === "closed") break;
}
assert.deepEqual(life.map(({ event }) => event), ["created", "left", "closed"]);
for await (const event of fleet.events({ after: life[1].cursor })) {
  assert.ok(event.id !== life[1].id);
  if (event.id === life[2].id) break;
}
const events = fleet.events({ after: cursor });
while ((await events.next()).value.event !== "closed");
await ask("flush");
await fleet.create({ room: "last", players: ["ann"] });
assert.equal((await events.next()).value.room, "last");
await events.return();
fleet.disconnect();
redis.disconnect();
process.stdin.destroy();

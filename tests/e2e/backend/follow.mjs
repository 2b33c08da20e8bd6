// Makes a room through ioredis, and closes it once the master has changed: follow.mjs cluster|sentinel PASSWORD
import assert from "node:assert/strict";
import { once } from "node:events";
import { Cluster, Redis } from "ioredis";
import { Fleet } from "tickrelay/backend";

const [shape, password] = process.argv.slice(2);
const login = { username: "matchmaker", password };
const redis = shape === "cluster"
  ? new Cluster([{ host: "127.0.0.1", port: 7001 }], { redisOptions: login })
  : new Redis({ ...login, name: "main", sentinels: [{ host: "127.0.0.1", port: 26379 }],
    sentinelUsername: "watcher", sentinelPassword: password });
redis.on("error", () => {});
const fleet = new Fleet(redis);

const events = fleet.events({ after: await fleet.cursor() });
async function nextEvent() {
  const { value } = await events.next();
  return value.room === "ioredis" ? value.event : nextEvent();
}

await fleet.create({ room: "ioredis", players: ["ann"] });
assert.equal(await nextEvent(), "created");
console.log("change the master");
await once(process.stdin, "data");
await fleet.close({ room: "ioredis" });
assert.equal(await nextEvent(), "closed");
await events.return();
fleet.disconnect();
redis.disconnect();
process.stdin.destroy();

#!/usr/bin/env node
// A matchmaker to copy. It needs only node-redis: `npm install redis`.
//
// Usage: matchmaker.js ROOM SEATS PLAYER...
//
// The first SEATS players get tickets. The others wait, and take the seats of those who leave or
// never come. REDIS_URL and TICKRELAY_FLEET say where the fleet is.
"use strict";

const { randomUUID } = require("node:crypto");
const { setTimeout: sleep } = require("node:timers/promises");
const { createClient } = require("redis");

const ATTEMPTS = 5;
const WAIT_MS = 2000;
const PAUSE_MS = 500;

class Fleet {
  constructor(url, name = "tickrelay") {
    this.url = url;
    this.prefix = `{${name}}:`;
    this.idle = [];
  }

  // A blocking command holds its connection, so each caller borrows one of its own.
  async withRedis(work) {
    this.idle = this.idle.filter((client) => client.isReady);
    const client = this.idle.pop() || this.newClient();
    const silence = setTimeout(() => client.disconnect().catch(() => {}), 2 * WAIT_MS);
    try {
      if (!client.isReady) await client.connect();
      return await work(client);
    } finally {
      clearTimeout(silence);
      this.idle.push(client);
    }
  }

  newClient() {
    const socket = { reconnectStrategy: () => new Error("cannot reach Redis") };
    return createClient({ url: this.url, socket }).on("error", () => {}); // commands fail too
  }

  async close() {
    await Promise.allSettled(this.idle.splice(0).map((client) => client.disconnect()));
  }

  async request(op, fields) {
    // Every attempt has the same request_id, so the request acts once. The deadline keeps it
    // from acting after we have given up.
    const json = JSON.stringify({ op, request_id: randomUUID(), deadline_ms: WAIT_MS, ...fields });
    for (let attempts = 1; ; attempts++) {
      const reply = await this.attempt(json).catch(({ message }) => ({
        error: "unavailable",
        message,
      }));
      if (reply.ok) return reply;
      if (attempts === ATTEMPTS || !["unavailable", "deadline_exceeded"].includes(reply.error)) {
        throw Object.assign(new Error(`${reply.error}: ${reply.message}`), { code: reply.error });
      }
      await sleep(PAUSE_MS);
    }
  }

  attempt(json) {
    return this.withRedis(async (redis) => {
      const entry = await redis.xAdd(`${this.prefix}requests`, "*", { json });
      const popped = await redis.blPop(`${this.prefix}reply:${entry}`, WAIT_MS / 1000);
      if (!popped) throw new Error("no relay answered");
      return JSON.parse(popped.element);
    });
  }

  async lastEvent() {
    const [newest] = await this.withRedis((redis) =>
      redis.xRevRange(`${this.prefix}events`, "+", "-", { COUNT: 1 }),
    );
    return newest ? newest.id : "0";
  }

  // An event can come twice, with the same `id`.
  async *events(after) {
    for (;;) {
      const streams = await this.withRedis((redis) =>
        redis.xRead({ key: `${this.prefix}events`, id: after }, { BLOCK: WAIT_MS }),
      ).catch((error) => {
        console.error(`matchmaker: waiting for events: ${error.message}`);
        return sleep(PAUSE_MS);
      });
      for (const { id, message } of streams ? streams[0].messages : []) {
        after = id;
        yield JSON.parse(message.json);
      }
    }
  }
}

// Yours sends it to that player alone, over the lobby's own secure connection.
function handOut(player, ticket) {
  console.log(JSON.stringify({ player, ticket }));
}

async function backfill(fleet, room, gone, player) {
  try {
    handOut(player, (await fleet.request("ticket", { room, player, replaces: gone })).ticket);
  } catch (error) {
    if (!["not_found", "wrong_state"].includes(error.code)) throw error; // the match has just ended
  }
}

async function runMatch(fleet, room, players, waiting) {
  const start = await fleet.lastEvent(); // before the room exists, so that no event is missed
  const created = await fleet.request("create", { room, players, tick_hz: 30 });
  for (const [player, ticket] of Object.entries(created.tickets)) handOut(player, ticket);

  const replaced = new Set();
  const reported = new Map(); // a room that ends as relay_lost has no results in its last event
  for await (const event of fleet.events(start)) {
    if (event.instance !== created.instance) continue;
    if (event.event === "result") reported.set(event.player, event.result);
    if (event.event === "closed") {
      const results = event.results || Object.fromEntries(reported);
      console.log(JSON.stringify({ closed: event.reason, results, agreed: event.results_agree === true }));
      return;
    }
    for (const gone of event.event === "left" ? [event.player] : event.missing || []) {
      if (waiting.length > 0 && !replaced.has(gone)) {
        replaced.add(gone);
        await backfill(fleet, room, gone, waiting.shift());
      }
    }
  }
}

async function main([room, seats, ...names]) {
  if (names.length === 0 || !/^\d+$/.test(seats)) {
    throw new Error("Usage: matchmaker.js ROOM SEATS PLAYER...");
  }
  const { REDIS_URL = "redis://127.0.0.1:6379", TICKRELAY_FLEET } = process.env;
  const fleet = new Fleet(REDIS_URL, TICKRELAY_FLEET);
  try {
    await runMatch(fleet, room, names.slice(0, seats), names.slice(seats));
  } finally {
    await fleet.close();
  }
}

if (require.main === module) {
  main(process.argv.slice(2)).catch((error) => {
    console.error(`matchmaker: ${error.message}`);
    process.exitCode = 1;
  });
}

module.exports = { Fleet };

// A game's own server, with the lobby behind its sign-in. It plays a match and a rematch through it.
import assert from "node:assert/strict";
import { once } from "node:events";
import { createServer } from "node:http";
import { joinLobby } from "tickrelay";
import { connectFleet } from "tickrelay/backend";
import { Lobby, Refusal } from "tickrelay/lobby";

const fleet = connectFleet();
const lobby = new Lobby(fleet, {
  modes: { party: { max_players: 4, tick_hz: 60 }, ranked: { max_players: 2 } },
  authenticate(request, { mode }) {
    const name = request.headers.get("authorization");
    if (name === "novice" && mode === "ranked") throw new Refusal("Play ten matches first.");
    return name ? { name, metadata: "verified", key: "gold" } : undefined;
  },
});
const server = createServer(lobby.listener).listen(0, "127.0.0.1");
await once(server, "listening");
const url = `http://127.0.0.1:${server.address().port}/any/path`;
const join = (name, options) => joinLobby({ url, request: { headers: { Authorization: name } }, ...options });
const firstFrame = ({ room }) => new Promise((resolve) => room.on("frame", resolve));

await assert.rejects(joinLobby({ url }), { code: "not_allowed" });
await assert.rejects(join("guest-x"), { code: "not_allowed" });
const ranked = await join("cy", { quick: true, mode: "ranked", key: "bronze" });
assert.equal((await fleet.get({ room: ranked.room.name })).key, "lobby:ranked:gold");
await assert.rejects(join("novice", { code: ranked.code, mode: "party" }), { message: "Play ten matches first." });
await ranked.room.leave();

const ann = await join("ann", { metadata: "admin" });
const bob = await join("bob", { code: ann.code });
await assert.rejects(bob.start(), { code: "not_allowed" });
await ann.start();
const seats = (await firstFrame(bob)).entries.filter(({ type }) => type === "seat");
assert.deepEqual(seats.map(({ name, metadata }) => `${name} ${Buffer.from(metadata)}`),
  ["ann verified", "bob verified"]);
await assert.rejects(join("dee", { code: ann.code }), { code: "started" });

const again = await Promise.all([ann.rematch(), bob.rematch()]);
assert.ok(again[0].code === again[1].code && again[0].code !== ann.code);
assert.deepEqual([await ann.room.closed, await bob.room.closed], ["quit", "quit"]);
await fleet.kick({ room: again[1].room.name, player: "bob" });
await assert.rejects(join("bob", { code: again[0].code }), { message: /removed/ });
for (const { room } of again) room.disconnect();
server.close();
server.closeAllConnections();
fleet.disconnect();

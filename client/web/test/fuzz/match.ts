/**
 * A client at the mercy of its relay. A step is a wait in units of 20 ms, then a datagram for the forger,
 * or else 0, one of the game's ACTIONS and its bytes. A step "L" has the game load, and "S" puts it on a session.
 */

import assert from "node:assert/strict";

import { Client, type RoomEvent, Session, TickrelayError } from "tickrelay";

import { DATAGRAM_MAX } from "../../dist/wire/datagram.js";
import { internals } from "../internals.js";
import { Forger, NONCE } from "./forger.js";

const WAIT_UNIT_MS = 20;
const TURN_MAX = 20_000;

const reload = (client: Client) => client.reload();
const lastFrame = (client: Client) => Math.max(0, client.stats.nextFrame - 1);
const someEntity = (client: Client, [index = 0]: Uint8Array) => [...client.entities][index]?.id ?? 1;

const ACTIONS: ((client: Client, data: Uint8Array) => unknown)[] = [
  (client, data) => client.sendInput(data),
  (client, data) => client.reportHash(lastFrame(client), data.length),
  (client, data) => client.offerSnapshot(lastFrame(client), data),
  (client, data) => client.sendLog(lastFrame(client), data),
  (client, data) => client.reportResult(data),
  (client, data) => client.messages.send(1, data),
  (client, data) => client.messages.send(2, data, { channel: "latest" }),
  (client, [number = 0]) => client.entities.spawn(client.entities.avatar + number),
  (client, data) => client.entities.set(someEntity(client, data), { hp: data.length }),
  (client, data) => client.entities.give(someEntity(client, data), "host"),
  (client, data) => client.entities.remove(someEntity(client, data)),
  (client) => [...client.entities].map(({ id, values }) => [client.entities.interpolate(id), { ...values }]),
  reload,
  (client) => client.leave(),
  (client) => client.ready(),
];

class Game {
  /** Undefined until the relay has said where the log starts, and after `reload()`. */
  nextFrame: number | undefined;
  session: Session | undefined;
  private isClosed = false;

  take(event: RoomEvent): void {
    assert.ok(!this.isClosed, `${event.type} came after closed`);
    if (event.type === "closed") this.isClosed = true;
    if (event.type === "progress") assert.ok(event.progress >= 0 && event.progress <= 1, "progress is out of range");
    if (event.type === "forked") this.nextFrame = undefined;
    if (event.type === "snapshot") this.nextFrame = event.frame + 1;
    if (event.type !== "frame") return;
    assert.equal(event.number, this.nextFrame ?? event.number, "a frame is out of order");
    this.nextFrame = event.number + 1;
  }
}

function withoutRefusals(call: () => unknown): void {
  try {
    call();
  } catch (error) {
    if (!(error instanceof TickrelayError)) throw error;
  }
}

function act(client: Client, game: Game, [choice, ...data]: Uint8Array): void {
  const action = ACTIONS.at(choice);
  if (action === reload) game.nextFrame = undefined;
  withoutRefusals(() => action?.(client, Uint8Array.from(data)));
}

function startSession(client: Client): Session {
  return new Session({ attachSession: () => ({ client, now: () => client.now }) }, {
    inputBytes: 1,
    save: () => Uint8Array.of(1),
    load: () => undefined,
    step: ({ inputs }) => assert.ok(inputs.every(({ data }) => data.length === 1), "an input has another size"),
    input: (frame) => Uint8Array.of(frame),
  }, { maxPrediction: 4, catchUpFrames: TURN_MAX });
}

function takeTurn(client: Client, game: Game, now: number): void {
  withoutRefusals(() => game.session?.update());
  let count = 0;
  for (let event; (event = client.nextEvent());) {
    assert.ok(count++ < TURN_MAX, "events never end");
    game.take(event);
  }
  for (let outgoing; (outgoing = client.transmit(now));) {
    assert.ok(count++ < TURN_MAX, "the client never stops sending");
    assert.ok(outgoing.datagram.length <= DATAGRAM_MAX && outgoing.to, "a datagram cannot be sent");
  }
  assert.ok(client.deadline(false) > now, "the client never sleeps");
}

export function playMatch(ticket: string, steps: Uint8Array[]): void {
  let now = 1000;
  const has = (letter: string) => steps.some((step) => step.length === 1 && step[0] === letter.charCodeAt(0));
  const client = new Client(ticket, { random: (size) => NONCE.slice(0, size), manualReady: has("L") }, now);
  const [forger, game] = [new Forger(client.ticket.seatKey), new Game()];
  if (has("S")) game.session = startSession(client);
  takeTurn(client, game, now);
  for (const step of steps.filter(({ length }) => length > 2)) {
    now += step[0] * WAIT_UNIT_MS;
    client.advance(now);
    if (step[1] === 0) act(client, game, step.subarray(2));
    else client.receive(forger.seal(step.subarray(1), internals(client).welcome), now);
    takeTurn(client, game, now);
  }
}

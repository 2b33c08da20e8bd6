/** A replica and direct paths, past the tags. The input is as for tests/fuzz/client_parts.c. */

import assert from "node:assert/strict";

import { FrameClock } from "../../dist/base/frame-clock.js";
import { DirectPath } from "../../dist/base/direct-path.js";
import { Previews } from "../../dist/core/previews.js";
import { Channels } from "../../dist/messages/channels.js";
import { Direct } from "../../dist/messages/direct.js";
import { Entities } from "../../dist/state/entities.js";
import { Replica } from "../../dist/state/replica.js";
import { readAddress } from "../../dist/wire/address.js";
import { Malformed, Reader } from "../../dist/wire/bytes.js";
import { PART } from "../../dist/wire/datagram.js";
import { TickrelayError } from "../../dist/wire/errors.js";
import { eventsOf, FakeSession } from "../session.js";

const RELAYS_PARTS: number[] = [PART.schema, PART.state, PART.mail, PART.peers];
const random = (size: number) => new Uint8Array(size).fill(7);

function unlessRefused(action: () => unknown): void {
  try {
    action();
  } catch (error) {
    if (!(error instanceof Malformed || error instanceof TickrelayError)) throw error;
  }
}

function use(entities: Entities): void {
  for (const { id, values } of entities) {
    for (const { name } of entities.properties) {
      unlessRefused(() => entities.interpolate(id, name));
      unlessRefused(() => entities.set(id, { [name]: values[name] }, { jump: true }));
    }
    unlessRefused(() => entities.applyCommands(id, entities.commands(id).length));
    unlessRefused(() => entities.addCommand(id, "up"));
    unlessRefused(() => entities.take(id));
  }
}

export function tryParts(bytes: Uint8Array): void {
  const session = new FakeSession();
  Object.assign(session, { seat: 0, link: { rttMs: 100, jitterMs: 0 } });
  Object.assign(session.welcome, { direct: true, previews: true });
  const [replica, channels, previews] = [new Replica(session), new Channels(session), new Previews(new FrameClock())];
  const direct = new Direct(session, {
    random,
    host: () => undefined,
    takeLatest: (seat, kind, numbered) => channels.latest.takeNumbered(seat, kind, numbered),
    takePreviews: (_, pairs) => previews.takeDirect(pairs, () => true),
  });
  const entities = new Entities(session, replica, () => session.now);
  const peer = new DirectPath(Uint8Array.from({ length: 32 }, (_, i) => Number(i === 0)), 1, 0);
  peer.open(readAddress(new Reader(random(18))), session.now);
  unlessRefused(() => {
    for (const { kind, body } of new Reader(bytes).parts()) {
      session.now += 20;
      if (RELAYS_PARTS.includes(kind)) {
        for (const each of [replica, channels, direct]) {
          each.takePart(kind, new Reader(body), { newest: true, nextInput: 0 });
        }
      } else {
        peer.queue(kind, body, session.now);
        direct.receive(peer.transmit(session.now, random));
      }
      for (let sent = 0; direct.transmit(); sent++) assert.ok(sent < 256);
      eventsOf(channels);
      if (eventsOf(replica).length > 0) use(entities);
      replica.beforeInputs();
    }
  });
}

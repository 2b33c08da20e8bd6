/** What comes both through the relay and on a direct path. */

import assert from "node:assert/strict";
import { test } from "node:test";
import { FrameClock } from "../dist/base/frame-clock.js";
import { Previews } from "../dist/core/previews.js";
import { LatestChannel } from "../dist/messages/latest.js";
import { Reader, Writer } from "../dist/wire/bytes.js";

function isGiven(previews: Previews, way: "relayed" | "direct", frame: number, sequence: number): boolean {
  const head = way === "direct" ? new Writer() : new Writer().u8(0).u16(0);
  const body = new Reader(head.u32(frame).part(1, new Writer().u16(sequence).u8(7).finish()).finish());
  if (way === "direct") previews.takeDirect(body, () => true);
  else previews.take(body, 0);
  return previews.next(0)?.frame === frame;
}

test("each preview comes once, though the path overtakes the relay", () => {
  const previews = new Previews(new FrameClock());
  assert.ok(isGiven(previews, "direct", 105, 5));
  previews.connect();
  assert.ok(!isGiven(previews, "direct", 105, 5));
  const given = [1, 2, 3, 4, 5, 6].filter((sequence) => isGiven(previews, "relayed", 100 + sequence, sequence));
  assert.deepEqual(given, [1, 2, 3, 4, 6]);
  assert.ok(!isGiven(previews, "direct", 107, 6));
});

test("a wrong guess comes once, and a seat's next holder is heard at once", () => {
  const previews = new Previews(new FrameClock());
  assert.ok(isGiven(previews, "direct", 100, 900));
  assert.ok(!isGiven(previews, "relayed", 104, 900));
  assert.ok(isGiven(previews, "relayed", 130, 0));
  assert.ok(isGiven(previews, "direct", 131, 1));
  assert.ok(isGiven(previews, "relayed", 1000, 1));
});

test("a seat's former session is not heard again", () => {
  const latest = new LatestChannel();
  const heard = [[1, 50], [2, 1], [1, 51], [2, 1], [2, 2]].map(([session, count]) => {
    latest.takeNumbered(1, 0, new Reader(new Writer().u32(session).u32(count).finish()));
    return latest.nextEvent() !== undefined;
  });
  assert.deepEqual(heard, [true, true, false, false, true]);
});

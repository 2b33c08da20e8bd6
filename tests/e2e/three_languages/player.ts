/** The TypeScript player of test_three_languages.py, which describes the game. */

import { fixed, join, Random, StateHash, type Fixed, type Frame } from "tickrelay";

const INPUTS_AFTER_MOVE = 60;

class Body {
  x: Fixed = 0;
  y: Fixed = 0;

  push(turns: Fixed, distance: Fixed): void {
    this.x = fixed.add(this.x, fixed.mul(fixed.cos(turns), distance));
    this.y = fixed.add(this.y, fixed.mul(fixed.sin(turns), distance));
  }

  pullToCentre(): void {
    this.push(fixed.atan2(this.y, this.x), fixed.div(fixed.sqrt(fixed.length(this.x, this.y)), fixed.fromInt(-7)));
  }
}

const room = await join(process.argv[2]);
const bodies = [new Body(), new Body(), new Body()];
let random: Random;
let sent = 0;
let sentAfterMove = 0;

function simulate(frame: Frame): void {
  for (const entry of frame.entries) {
    if (entry.type === "start") {
      random = new Random(entry.seed);
    } else if (entry.type === "input") {
      const number = entry.data[0] | (entry.data[1] << 8);
      console.log(`input ${entry.seat} ${number}`);
      bodies[entry.seat].push(number * 1000, random.between(0, fixed.ONE));
    }
  }
  const hash = new StateHash();
  for (const body of bodies) {
    body.pullToCentre();
    hash.int32(body.x).int32(body.y);
  }
  room.reportHash(frame.number, hash.value());
  console.log(`frame ${frame.number} ${hash.value()}`);
}

function sendInput(): void {
  if (sentAfterMove === INPUTS_AFTER_MOVE || !room.sendInput(Uint8Array.of(sent, sent >> 8))) return;
  sent++;
  if (room.stats.epoch > 1 && ++sentAfterMove === INPUTS_AFTER_MOVE) console.log(`sent ${sent}`);
}

room.on("frame", (frame) => {
  simulate(frame);
  sendInput();
});
await room.closed;

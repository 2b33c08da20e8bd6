/** The TypeScript player of test_three_languages.py's sessions. */

import { join, Session } from "tickrelay";

const PRESENCES = ["absent", "loading", "ready", "away"];

const room = await join(process.argv[2], { manualReady: true });
const state = new Uint32Array(1);
const session: Session = new Session(room, {
  inputBytes: 1,
  save: () => new Uint8Array(state.slice().buffer),
  load: (bytes) => new Uint8Array(state.buffer).set(bytes),
  step({ entries, inputs }) {
    for (const entry of entries) state[0] += entry.type === "joined" ? 1000 + entry.seat : 0;
    for (const { seat, data } of inputs) state[0] = state[0] * 31 + seat + data[0];
  },
  input: (frame, seat) => Uint8Array.of(frame / (3 + seat)),
  confirm: ({ number }) => console.log(`frame ${number} ${Buffer.from(session.confirmedState).readUInt32LE()}`),
}, { maxPrediction: 12 });

room.on("roster", ({ seats }) => {
  const presences = seats.map(({ presence }) => PRESENCES.indexOf(presence));
  console.log(`roster ${presences.join(" ")}`);
  if (!presences.includes(0)) room.ready();
});
const timer = setInterval(() => session.update(), 8);
await room.closed;
clearInterval(timer);
console.log(`rollbacks ${session.info.rollbacks}`);

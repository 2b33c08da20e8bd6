/** Usage: growth JOB SIZE TICKET TICKET TICKET. Does one job of tests/long/limits, and prints CPU ms and peak KB. */

import { setTimeout as sleep } from "node:timers/promises";

import { entityId, join } from "tickrelay";

const MESSAGE_COUNT = 50;
const POLL_MS = 20;

const [job, sizeText, ...tickets] = process.argv.slice(2);
const size = Number(sizeText);

async function until(condition: () => boolean): Promise<void> {
  while (!condition()) await sleep(POLL_MS);
}

async function passSnapshot(): Promise<void> {
  let loaded = 0;
  const play = async (ticket: string) => {
    const room = await join(ticket);
    room.on("snapshot", ({ state }) => loaded = state.length);
    room.on("frame", ({ number, entries }) => {
      if (entries.some(({ type }) => type === "snapshotWanted")) room.offerSnapshot(number, new Uint8Array(size));
    });
  };
  await play(tickets[0]);
  await play(tickets[1]);
  // The test says when the relay has one.
  await new Promise((resolve) => process.stdin.once("data", resolve));
  await play(tickets[2]);
  await until(() => loaded === size);
}

async function sendMessages(): Promise<void> {
  const [sender, reader] = [await join(tickets[0]), await join(tickets[1])];
  let read = 0;
  reader.on("message", ({ data }) => read += data.length);
  for (let sent = 1; sent <= MESSAGE_COUNT; sent++) {
    sender.messages.send(1, new Uint8Array(size));
    await until(() => read === sent * size);
  }
}

async function shareEntities(): Promise<void> {
  const [owner, watcher] = [await join(tickets[0]), await join(tickets[1])];
  await new Promise((resolve) => owner.on("synced", resolve));
  for (let number = 0; number < size; number++) {
    owner.entities.spawn(entityId(owner.seat, number), { position: [number % 1000, 1] });
  }
  await until(() => watcher.entities.size === size);
  const lateJoiner = await join(tickets[2]);
  await until(() => lateJoiner.entities.size === size);
}

const JOBS: Record<string, () => Promise<void>> = {
  snapshot: passSnapshot, messages: sendMessages, entities: shareEntities,
};

const before = process.cpuUsage();
await JOBS[job]();
const { user, system } = process.cpuUsage(before);
console.log((user + system) / 1000, process.resourceUsage().maxRSS);
process.exit();

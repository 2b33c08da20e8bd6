/** The harness's WebPeer: each JSON line in is a call, and each line out an answer or an event. */

import { createInterface } from "node:readline";

import { join, type JoinOptions, TickrelayError } from "tickrelay";

const EVENTS = [
  "message", "messagesLost", "schema", "enter", "change", "leave", "refused", "synced", "host", "emptied", "closed",
  "preview",
] as const;

function print(line: object): void {
  console.log(JSON.stringify(line, (_, value: unknown) =>
    value instanceof Uint8Array ? { hex: Buffer.from(value).toString("hex") } : value));
}

function parse(line: string): [string, ...unknown[]] {
  return JSON.parse(line, (_, value: { hex?: string } | null) =>
    value?.hex === undefined ? value : Buffer.from(value.hex, "hex")) as [string, ...unknown[]];
}

const room = await join(process.argv[2], JSON.parse(process.argv[3]) as JoinOptions);
const { messages, entities } = room;
for (const type of EVENTS) room.on(type, (event) => print({ ...event, type }));
room.on("frame", () => {}); // without which previews would wait

const calls: Record<string, (...parameters: never[]) => unknown> = {
  send: messages.send.bind(messages),
  sendInput: room.sendInput.bind(room),
  directSeats: () => [...room.directPaths.keys()].sort(),
  judge: messages.judge.bind(messages),
  reportPlayer: messages.reportPlayer.bind(messages),
  spawn: (...parameters: Parameters<typeof entities.spawn>) => entities.spawn(...parameters).id,
  set: entities.set.bind(entities),
  give: entities.give.bind(entities),
  take: entities.take.bind(entities),
  resign: entities.resign.bind(entities),
  addCommand: entities.addCommand.bind(entities),
  commands: entities.commands.bind(entities),
  applyCommands: entities.applyCommands.bind(entities),
  remove: entities.remove.bind(entities),
  interpolate: entities.interpolate.bind(entities),
  view: () => [...entities].map(({ id, owner, values }) => [id, owner, values]),
  tick: () => entities.tick,
  epoch: () => room.stats.epoch,
  leave: () => room.leave(),
};

for await (const line of createInterface(process.stdin)) {
  const [name, ...parameters] = parse(line);
  try {
    print({ answer: await calls[name](...parameters as never[]) ?? null });
  } catch (error) {
    if (!(error instanceof TickrelayError)) throw error;
    print({ answer: error.code });
  }
}
room.disconnect();

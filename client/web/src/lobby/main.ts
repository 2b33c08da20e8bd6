#!/usr/bin/env node
/** The command tickrelay-lobby: a lobby by itself. */

import { readFileSync, statSync } from "node:fs";
import { createServer } from "node:http";
import type { AddressInfo } from "node:net";
import { parseArgs } from "node:util";
import { connectFleet } from "../backend/index.js";
import { checkOptions, Lobby, type LobbyOptions } from "./lobby.js";

const USAGE = `Usage: tickrelay-lobby [OPTIONS]

Gives pages their tickets. REDIS_URL and TICKRELAY_FLEET say where the fleet is; the default is \`tickrelay dev\`.

  --modes FILE             JSON such as {"duel":{"max_players":2}}
  --host ADDRESS           Where it listens (default 127.0.0.1)
  --port N                 (default 8080; 0: any)
  --origin URL             A site whose pages may use it. Repeat it for more
  --proxies N              How many proxies are in front (default 0)
  --requests-per-minute N  From one address (default 120)
  --name NAME              Keeps apart the games that share a fleet`;

const MODES_BYTES_MAX = 2 * 1024 * 1024;

function quit(error: unknown): never {
  console.error(`tickrelay-lobby: ${(error as Error).message}`);
  process.exit(1);
}

function readModes(path: string): LobbyOptions["modes"] {
  try {
    if (statSync(path).size > MODES_BYTES_MAX) throw new Error(`is more than ${MODES_BYTES_MAX} bytes`);
    const text = new TextDecoder("utf-8", { fatal: true }).decode(readFileSync(path));
    return { ...JSON.parse(text) as LobbyOptions["modes"] };
  } catch (error) {
    throw new Error(`--modes: ${path}: ${(error as Error).message}`);
  }
}

function readNumber(flag: string, text: string | undefined): number | undefined {
  if (text !== undefined && !/^\d{1,9}$/.test(text)) throw new Error(`--${flag}: "${text}" is not a whole number`);
  return text === undefined ? undefined : Number(text);
}

function main(): void {
  const text = { type: "string" } as const;
  const { values } = parseArgs({
    options: {
      "modes": text, "host": text, "port": text, "origin": { ...text, multiple: true }, "proxies": text,
      "requests-per-minute": text, "name": text, "help": { type: "boolean", short: "h" },
    },
  });
  if (values.help) { console.log(USAGE); return; }
  const options: LobbyOptions = {
    modes: values.modes === undefined ? undefined : readModes(values.modes),
    origins: values.origin?.map((url) => new URL(url).origin),
    proxies: readNumber("proxies", values.proxies),
    requestsPerMinute: readNumber("requests-per-minute", values["requests-per-minute"]),
    name: values.name,
    onError: (error) => console.error(`tickrelay-lobby: ${(error as Error).message}`),
  };
  checkOptions(options);
  const server = createServer(new Lobby(connectFleet(), options).listener).on("error", quit);
  server.listen(readNumber("port", values.port) ?? 8080, values.host ?? "127.0.0.1", () => {
    const { address, family, port } = server.address() as AddressInfo;
    console.log(`The lobby is at http://${family === "IPv6" ? `[${address}]` : address}:${port}/`);
  });
  for (const signal of ["SIGINT", "SIGTERM"]) process.once(signal, () => server.close(() => process.exit()));
}

try {
  main();
} catch (error) {
  quit(error);
}

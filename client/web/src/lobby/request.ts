/** Reads and checks what a page sends. */

import type { LobbyErrorCode, LobbyRequest } from "../wire/lobby.js";
import { readCode } from "./codes.js";

const BODY_BYTES_MAX = 4096;
const METADATA_BYTES_MAX = 256;
const REGIONS_MAX = 64;
const PING_MS_MAX = 60_000;

/** Its message is shown to the player. `authenticate` may throw one. */
export class Refusal extends Error {
  constructor(message: string, readonly code: LobbyErrorCode = "not_allowed") {
    super(message);
  }
}

const matches = (pattern: RegExp) => (value: unknown) => typeof value === "string" && pattern.test(value);

export const isKey = matches(/^[\w.-]{0,24}$/);
const isRegion = matches(/^[\w.-]{1,64}$/);

function arePings(value: unknown): boolean {
  const pings = Object.entries(value ?? {});
  return typeof value === "object" && pings.length <= REGIONS_MAX
    && pings.every(([region, ms]) => isRegion(region) && typeof ms === "number" && ms >= 0 && ms <= PING_MS_MAX);
}

const FIELDS = new Map<string, [isSound: (value: unknown) => boolean, form: string]>([
  ["action", [matches(/^(create|code|quick|rematch|start|check)$/), "create, code, quick, rematch, start or check"]],
  ["token", [matches(/^[\w-]{22,128}$/), "22 to 128 random letters and digits"]],
  ["mode", [matches(/^[\w-]{1,16}$/), "the name of one of the lobby's modes"]],
  ["code", [(value) => typeof value === "string" && !!readCode(value), "the room's 8 letters and digits"]],
  ["key", [isKey, "up to 24 letters, digits, dots and dashes"]],
  ["pings", [arePings, `milliseconds for up to ${REGIONS_MAX} regions`]],
  ["instance", [matches(/^[\da-f]{32}$/), "the last match's"]],
  ["metadata", [
    (value) => matches(/^\P{Surrogate}*$/u)(value) && Buffer.byteLength(value as string) <= METADATA_BYTES_MAX,
    `text of up to ${METADATA_BYTES_MAX} bytes`,
  ]],
]);

const ALSO_NEEDED: Record<string, string[] | undefined> = {
  code: ["code"], start: ["code"], check: ["code"], rematch: ["instance"],
};

export function parseRequest(text: string): LobbyRequest {
  let fields: Record<string, unknown>;
  try {
    fields = { ...JSON.parse(text) as object };
  } catch {
    throw new Refusal("The request is not JSON.", "invalid");
  }
  const check = (name: string) => {
    const [isSound, form] = FIELDS.get(name) ?? [];
    if (!isSound) {
      throw new Refusal(`${name.slice(0, 32)}: no such field. A room's settings are the lobby's own.`, "invalid");
    }
    if (!isSound(fields[name])) throw new Refusal(`${name}: give ${form}.`, "invalid");
  };
  ["action", "token", ...Object.keys(fields)].forEach(check);
  ALSO_NEEDED[fields.action as string]?.forEach(check);
  const request = fields as unknown as LobbyRequest;
  return { ...request, code: request.code && readCode(request.code) };
}

export async function readRequest(request: Request): Promise<LobbyRequest> {
  // Another site's page can't send this type without leave, so it can't use a player's cookies.
  if (request.method !== "POST" || !/^application\/json\b/i.test(request.headers.get("content-type") ?? "")) {
    throw new Refusal("This is a game's lobby. It takes a POST of application/json.", "invalid");
  }
  const chunks: Uint8Array[] = [];
  const reader = request.body?.getReader();
  for (let size = 0, chunk; (chunk = (await reader?.read())?.value);) {
    size += chunk.length;
    if (size > BODY_BYTES_MAX) throw new Refusal(`The request is more than ${BODY_BYTES_MAX} bytes.`, "invalid");
    chunks.push(chunk);
  }
  return parseRequest(new TextDecoder().decode(Buffer.concat(chunks)));
}

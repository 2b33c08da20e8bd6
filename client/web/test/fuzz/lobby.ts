/** What anyone may post to a lobby. */

import assert from "node:assert/strict";

import { networkOf } from "../../dist/lobby/rate-limit.js";
import { parseRequest, Refusal } from "../../dist/lobby/request.js";

export function tryLobbyRequest(bytes: Uint8Array): void {
  const text = new TextDecoder().decode(bytes);
  assert.match(networkOf(text), /^(unknown|[\d./]+)$/);
  try {
    const { code = "00000000", mode = "", key = "" } = parseRequest(text);
    assert.match(`${code}:${mode}:${key}`, /^[\dA-Z]{8}:[\w-]*:[\w.-]*$/);
  } catch (error) {
    if (!(error instanceof Refusal)) throw error;
  }
}

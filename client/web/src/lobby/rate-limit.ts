/** Counts requests in Redis, so that all of a game's lobbies share one limit. */

import ipaddr from "ipaddr.js";
import type { Fleet } from "../backend/index.js";
import { Refusal } from "./request.js";

const WINDOW_S = 60;
const IPV6_NETWORK_PARTS = 4;

/** An IPv4 address or an IPv6 /64. All whose address is unknown count as one. */
export function networkOf(address = ""): string {
  if (!ipaddr.isValid(address)) return "unknown";
  const parsed = ipaddr.process(address);
  return "parts" in parsed ? parsed.parts.slice(0, IPV6_NETWORK_PARTS).join(".") + "/64" : parsed.toString();
}

/** Each proxy adds the address that it saw, and anything before those is the client's own claim. */
export function clientAddress(request: Request, peer: string | undefined, proxies: number): string | undefined {
  return proxies > 0 ? request.headers.get("x-forwarded-for")?.split(",").at(-proxies)?.trim() : peer;
}

export async function countRequest(fleet: Fleet, counter: string, perMinute: number): Promise<void> {
  const key = `${fleet.prefix}lobby:${Math.floor(Date.now() / 1000 / WINDOW_S)}:${counter}`;
  const [count] = await Promise.all([fleet.command("INCR", key), fleet.command("EXPIRE", key, `${2 * WINDOW_S}`)]);
  if (Number(count) > perMinute) throw new Refusal("Too many requests. Try again in a minute.", "rate_limited");
}

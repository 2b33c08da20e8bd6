/** What Node.js gets for "tickrelay": the same, but over UDP unless gateways are given. */

import { randomBytes } from "node:crypto";
import { join as joinAnywhere, type JoinOptions, type Room } from "../index.js";
import { udpTransport } from "./udp.js";

export * from "../index.js";
export { udpTransport };

export function join(ticket: string, options: JoinOptions = {}): Promise<Room> {
  const transport = options.transport ?? (options.gateways ? undefined : udpTransport());
  return joinAnywhere(ticket, { ...options, transport, random: options.random ?? randomBytes });
}

/** What Node.js gets for "tickrelay": the same, but over UDP while that works, unless gateways are given. */

import { randomBytes } from "node:crypto";
import WebSocket from "ws";
import {
  join as joinAnywhere, type JoinOptions, type OpenTransport, type Room, webSocketTransport, withFallback,
} from "../index.js";
import { joinLobbyWith, type LobbyJoinOptions, type Match } from "../join-lobby.js";
import { udpTransport } from "./udp.js";

export * from "../index.js";
export { udpTransport };

const throughGateway = () => webSocketTransport((url, protocol) => new WebSocket(url, protocol));

const udpFirst: OpenTransport = (context) =>
  (context.gateways.length > 0 ? withFallback(udpTransport(), throughGateway()) : udpTransport())(context);

export function join(ticket: string, options: JoinOptions = {}): Promise<Room> {
  const transport = options.transport ?? (options.gateways ? throughGateway() : udpFirst);
  return joinAnywhere(ticket, { ...options, transport, random: options.random ?? randomBytes });
}

export function joinLobby(options: LobbyJoinOptions = {}): Promise<Match> {
  return joinLobbyWith(join, { ...options, random: options.random ?? randomBytes });
}

import { Client, type ClientOptions } from "./core/client.js";
import { Driver } from "./os/driver.js";
import { TickrelayError } from "./wire/errors.js";
import { withFallback } from "./os/fallback.js";
import { defaultNow, defaultRandom } from "./os/platform.js";
import { Room } from "./room.js";
import type { OpenTransport } from "./os/transport.js";
import { webSocketTransport } from "./os/websocket.js";
import { webTransportGateways, webTransportTransport } from "./os/webtransport.js";
import type { Reason } from "./wire/names.js";

export interface JoinOptions extends Partial<ClientOptions> {
  /** WebSocket URLs to use in place of the ticket's. */
  gateways?: string[];
  /** By default WebTransport, or in Node.js UDP, and a WebSocket while that does not get through. */
  transport?: OpenTransport;
  /** Milliseconds that do not go back. The default is `performance.now`. */
  now?: () => number;
}

const EXPLANATIONS: Partial<Record<Reason, string>> = {
  unreachable: "the relay did not answer",
  version_mismatch: "the relay speaks another version of the protocol: upgrade the older of the two",
  no_such_room: "the room has ended, or never existed",
  ticket_expired: "the ticket has expired",
  ticket_revoked: "the ticket is no longer good, since its seat was given up or taken away",
  history_gone: "the room has no snapshot, and no longer has the frames to start from",
  too_slow: "the link is too slow to catch up with the room",
  no_such_frame: "the room has not reached the frame to resume from",
};

const throughGateway: OpenTransport = (context) => (webTransportGateways(context).length > 0
  ? withFallback(webTransportTransport(), webSocketTransport())
  : webSocketTransport())(context);

/** Takes the ticket's seat. It resolves once the relay has answered; catching up comes after. */
export async function join(ticket: string, options: JoinOptions = {}): Promise<Room> {
  const { now = defaultNow, random = defaultRandom, transport = throughGateway } = options;
  const client = new Client(ticket, { ...options, random }, now());
  const driver = new Driver(client, transport, options.gateways ?? client.ticket.gateways, now);
  await driver.admitted;
  if (client.welcome) return new Room(driver, client.welcome);

  const { reason = "unknown" } = client;
  const problem = reason === "unreachable" ? driver.transport.problem : undefined;
  const cause = problem ?? EXPLANATIONS[reason] ?? `the relay refused (${reason})`;
  throw new TickrelayError(reason, `cannot join room ${JSON.stringify(client.ticket.room)}: ${cause}`);
}

/** Plays as its URL's query says, and reports to the server that it came from. */

import { join, webSocketTransport, webTransportTransport } from "tickrelay";
import { Player } from "./player.js";

const REPORT_EVERY_MS = 200;
const TRANSPORTS = new Map([["websocket", webSocketTransport()], ["webtransport", webTransportTransport()]]);

const query = new URLSearchParams(location.search);
const post = (report: object) =>
  void fetch(`/reports/${query.get("name") ?? ""}`, { method: "POST", body: JSON.stringify(report) });

try {
  const room = await join(query.get("ticket") ?? "", {
    transport: TRANSPORTS.get(query.get("carrier") ?? ""),
    gateways: query.get("gateway")?.split(" "),
    timeoutMs: Number(query.get("timeout_ms") ?? 30_000),
  });
  const player = new Player(room, Number(query.get("input_bytes")) || "mixed");
  setInterval(() => post(player.report()), REPORT_EVERY_MS);
} catch (error) {
  post({ error: String(error) });
}

/** A lobby at /lobby of Vite's development and preview servers. It may start before `tickrelay dev` does. */

import type { RequestListener } from "node:http";
import { connectFleet, isRedisKnown } from "../backend/index.js";
import type { LobbyRefusal } from "../wire/lobby.js";
import { checkOptions, Lobby, type LobbyOptions } from "./lobby.js";

interface ViteServer {
  middlewares: { use(path: string, listener: RequestListener): unknown };
  httpServer: { once(event: "close", listener: () => void): unknown } | null;
}

interface VitePlugin {
  name: string;
  configureServer(server: ViteServer): void;
  configurePreviewServer(server: ViteServer): void;
}

const NO_RELAY: LobbyRefusal = { error: "unavailable", message: "No relay runs. Start one with `tickrelay dev`." };

export function lobby(options: LobbyOptions = {}): VitePlugin {
  checkOptions(options);

  function mount({ middlewares, httpServer }: ViteServer): void {
    let mounted: Lobby | undefined;
    function connect(): Lobby {
      const fleet = connectFleet();
      httpServer?.once("close", () => fleet.disconnect());
      return new Lobby(fleet, options);
    }
    middlewares.use("/lobby", (request, response) => {
      if (isRedisKnown()) (mounted ??= connect()).listener(request, response);
      else response.writeHead(503, { "Content-Type": "application/json" }).end(JSON.stringify(NO_RELAY));
    });
  }
  return { name: "tickrelay-lobby", configureServer: mount, configurePreviewServer: mount };
}

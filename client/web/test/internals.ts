import type { Client } from "tickrelay";

import type { ExtensionHost } from "../dist/base/extension.js";

/** The client, with members that the published types leave out. */
export function internals(client: Client): ExtensionHost {
  const unchecked: unknown = client;
  return unchecked as ExtensionHost;
}

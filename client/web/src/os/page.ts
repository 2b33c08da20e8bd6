/** What a lobby's client uses of a page: requests, the address bar and the tab's storage. Each may be missing. */

import { TickrelayError } from "../wire/errors.js";
import type { LobbyRefusal, LobbyRequest } from "../wire/lobby.js";
import { after } from "./platform.js";

interface PageUrl {
  href: string;
  searchParams: {
    get(name: string): string | null;
    set(name: string, value: string): void;
    delete(name: string): void;
  };
}

const page = globalThis as unknown as {
  fetch?: (url: string, init: object) => Promise<{ ok: boolean; status: number; json(): Promise<unknown> }>;
  AbortController: new () => { signal: unknown; abort(): void };
  URL: new (url: string) => PageUrl;
  location?: { href: string };
  history?: { state: unknown; replaceState(state: unknown, unused: string, url: string): void };
  sessionStorage?: { getItem(key: string): string | null; setItem(key: string, value: string): void };
};

const CODE_PARAMETER = "room";

/** `init` adds to the options of `fetch`. */
export async function askLobby<Answer>(
  url: string, request: LobbyRequest, timeoutMs: number, init: { headers?: Record<string, string> } = {},
): Promise<Answer> {
  if (!page.fetch) throw new TickrelayError("unsupported", "this platform has no fetch: get a ticket, and call join()");
  const timeout = new page.AbortController();
  const cancel = after(timeoutMs, () => timeout.abort());
  const response = await page.fetch(url, {
    ...init, method: "POST", body: JSON.stringify(request), signal: timeout.signal,
    headers: { ...init.headers, "Content-Type": "application/json" },
  }).catch(() => undefined);
  const answer = await response?.json().catch(() => undefined);
  cancel();
  if (response?.ok && answer) return answer as Answer;
  const { error, message } = (answer ?? {}) as Partial<LobbyRefusal>;
  if (error && message) throw new TickrelayError(error, message);
  throw new TickrelayError("unavailable", response
    ? `The game's server is not working: ${url} is no lobby, or is down (HTTP ${response.status}).`
    : "The game's server cannot be reached.");
}

export function codeInAddress(): string | undefined {
  return page.location && (new page.URL(page.location.href).searchParams.get(CODE_PARAMETER) ?? undefined);
}

/** This page's address, with the code or without one. */
export function linkTo(code: string | undefined): string | undefined {
  if (!page.location) return undefined;
  const url = new page.URL(page.location.href);
  if (code) url.searchParams.set(CODE_PARAMETER, code);
  else url.searchParams.delete(CODE_PARAMETER);
  return url.href;
}

export function showCodeInAddress(code: string | undefined): void {
  const link = linkTo(code);
  if (link) page.history?.replaceState(page.history.state, "", link);
}

/** A browser that blocks storage throws, and a reload is then a new player. Outside a page, each call is one. */
export function useStorage<T>(action: (storage: NonNullable<typeof page.sessionStorage>) => T): T | undefined {
  try {
    return page.location && page.sessionStorage && action(page.sessionStorage);
  } catch {
    return undefined;
  }
}

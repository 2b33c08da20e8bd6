/** For a program that has no Redis client of its own. */

import { lstatSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { createClient, type RedisClientOptions } from "@redis/client";
import { Fleet, type FleetOptions } from "./fleet.js";
import { connect } from "./redis.js";

const RECONNECT_MS = 500;
const OTHERS_RIGHTS = 0o077;

function devFolder(): string {
  return join(process.env.TMPDIR || "/tmp", `tickrelay-dev-${process.geteuid?.()}`);
}

/** Anyone could make a folder of that name, so it must be this user's alone. */
function urlOfDev(): string | undefined {
  try {
    const { uid, mode } = lstatSync(devFolder());
    if (uid !== process.geteuid?.() || mode & OTHERS_RIGHTS) return undefined;
    return readFileSync(join(devFolder(), "redis-url"), "utf8").trim();
  } catch {
    return undefined; // it does not run
  }
}

/** Whether `connectFleet()` needs no URL. */
export function isRedisKnown(): boolean {
  return !!(process.env.REDIS_URL || urlOfDev());
}

function optionsFor(url: string | undefined): RedisClientOptions {
  const socket = { reconnectStrategy: RECONNECT_MS };
  if (url?.startsWith("unix://")) return { socket: { ...socket, path: decodeURIComponent(new URL(url).pathname) } };
  if (url && !/^rediss?:\/\//.test(url)) throw new Error("Redis's URL must begin with redis://, rediss:// or unix://");
  if (url) return { url, socket };
  if (!urlOfDev()) throw new Error("no Redis is known: start `tickrelay dev`, or set REDIS_URL");
  // Its port and password change when it is started again, and its socket does not.
  const credentials = () => Promise.resolve(urlOfDev() ?? "").then((now) => ({ password: new URL(now).password }));
  return {
    socket: { ...socket, path: join(devFolder(), "redis.sock") },
    credentialsProvider: { type: "async-credentials-provider", credentials },
  };
}

class ConnectedFleet extends Fleet {
  private readonly disconnectRedis = connect(this.redis);

  override disconnect(): void {
    super.disconnect();
    this.disconnectRedis();
  }
}

/** The URL is `redis://`, `rediss://` or `unix://`. It connects in the background, and again after a failure. */
export function connectFleet(url = process.env.REDIS_URL, options: FleetOptions = {}): Fleet {
  const client = createClient(optionsFor(url));
  return new ConnectedFleet(client, { name: process.env.TICKRELAY_FLEET || undefined, ...options });
}

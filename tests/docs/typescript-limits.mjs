// Prints, as JSON, each number that a module of the built TypeScript client exports, by name.
import { readdirSync } from "node:fs";
import { stdout } from "node:process";
import { URL } from "node:url";

const numbers = {};

async function collect(folder) {
  for (const entry of readdirSync(folder, { withFileTypes: true })) {
    if (entry.isDirectory()) await collect(new URL(`${entry.name}/`, folder));
    if (!entry.name.endsWith(".js") || entry.name === "main.js") continue;
    for (const [name, value] of Object.entries(await import(new URL(entry.name, folder).href))) {
      if (typeof value === "number") (numbers[name] ??= []).push(value);
    }
  }
}

await collect(new URL("../../client/web/dist/", import.meta.url));
stdout.write(JSON.stringify(numbers));

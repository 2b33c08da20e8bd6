/** Writes build/loose.js: the package and its libraries as one script, through Babel as Cocos Creator sets it. */

import { transformSync } from "@babel/core";
import { buildSync } from "esbuild";
import { writeFileSync } from "node:fs";
import { fileURLToPath } from "node:url";

const { outputFiles: [bundle] } = buildSync({
  stdin: {
    contents: 'export * from "./index.js"; export { join as joinInWeChat } from "./wechat/index.js";',
    resolveDir: fileURLToPath(new URL("../dist", import.meta.url)),
  },
  bundle: true, write: false, platform: "browser", globalName: "tickrelay",
});
const loose = transformSync(bundle.text, {
  presets: [["@babel/preset-env", { loose: true }]], sourceType: "script", compact: true, configFile: false,
});
writeFileSync(new URL("loose.js", import.meta.url), loose?.code ?? "");

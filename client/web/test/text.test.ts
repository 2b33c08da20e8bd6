import assert from "node:assert/strict";
import { test } from "node:test";
import * as here from "tickrelay";

import { loadOnBarePlatform } from "./bare-platform.js";

const reference = new TextDecoder("utf-8", { ignoreBOM: true });
const platforms = { "Node.js": here, "a platform with no TextDecoder": loadOnBarePlatform() };

for (const [platform, { decodeText, encodeText }] of Object.entries(platforms)) {
  test(`text is coded as standard UTF-8 on ${platform}`, () => {
    for (const text of ["", "ann 100% \0\n", "żółć 玩家 🎮", "half \ud83c pair", "\ufeffmarked"]) {
      assert.deepEqual([...encodeText(text)], [...new TextEncoder().encode(text)]);
      assert.equal(decodeText(encodeText(text)), reference.decode(encodeText(text)));
    }
  });

  test(`bytes that are not UTF-8 spoil only themselves on ${platform}`, () => {
    assert.equal(decodeText(Uint8Array.of(0x61, 0xff, 0x62, 0xc3)), "a\ufffdb\ufffd");
    assert.equal(decodeText(Uint8Array.of(0xc3, 0xa9, 0x80)), "é\ufffd");
    const edges = [0x41, 0x80, 0x8f, 0x90, 0xa0, 0xbf, 0xc1, 0xc2, 0xe0, 0xed, 0xf0, 0xf4, 0xf5];
    for (let i = 0; i < edges.length ** 4; i++) {
      const bytes = Uint8Array.from([0, 1, 2, 3], (at) => edges[Math.floor(i / edges.length ** at) % edges.length]);
      assert.equal(decodeText(bytes), reference.decode(bytes));
    }
  });
}

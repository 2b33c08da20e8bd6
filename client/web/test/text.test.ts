import assert from "node:assert/strict";
import { test } from "node:test";
import { decodeText, encodeText } from "tickrelay";

test("text is coded as the platform's UTF-8 would", () => {
  for (const text of ["", "ann 100% \0\n", "żółć 玩家 🎮", "half \ud83c pair"]) {
    assert.deepEqual(encodeText(text), new TextEncoder().encode(text));
    assert.equal(decodeText(encodeText(text)), new TextDecoder().decode(encodeText(text)));
  }
});

test("bytes that are not UTF-8 spoil only themselves", () => {
  assert.equal(decodeText(Uint8Array.of(0x61, 0xff, 0x62, 0xc3)), "a\ufffdb\ufffd");
});

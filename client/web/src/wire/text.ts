/** UTF-8 by way of the URI functions, since mini-game platforms have no TextEncoder. */

const SURROGATES = /[\ud800-\udbff][\udc00-\udfff]|[\ud800-\udfff]/g;
const REPLACEMENT = "\ufffd";

export function encodeText(text: string): Uint8Array {
  const wellFormed = text.replace(SURROGATES, (found) => found.length === 2 ? found : REPLACEMENT);
  const units = encodeURIComponent(wellFormed).match(/%..|./g) ?? [];
  return Uint8Array.from(units, (unit) => unit.length === 1 ? unit.charCodeAt(0) : parseInt(unit.slice(1), 16));
}

/** What is not UTF-8 becomes U+FFFD. */
export function decodeText(bytes: Uint8Array): string {
  let escaped = "";
  for (const byte of bytes) escaped += (byte < 16 ? "%0" : "%") + byte.toString(16);
  return escaped.replace(/%[c-f].(%[89ab].){0,3}|%../g, (character) => {
    try {
      return decodeURIComponent(character);
    } catch {
      return REPLACEMENT;
    }
  });
}

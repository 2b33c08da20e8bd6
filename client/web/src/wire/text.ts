/** UTF-8 by way of a library, since mini-game platforms have no TextEncoder or TextDecoder. */

import { textDecode, textEncode } from "@borewit/text-codec";

import { concat } from "./bytes.js";

/** A decoder drops one leading byte order mark. It is given this one, so that the text keeps its own. */
const BYTE_ORDER_MARK = Uint8Array.of(0xef, 0xbb, 0xbf);

export const encodeText = (text: string): Uint8Array => textEncode(text);

/** What is not UTF-8 becomes U+FFFD. */
export function decodeText(bytes: Uint8Array): string {
  return textDecode(concat(BYTE_ORDER_MARK, bytes));
}

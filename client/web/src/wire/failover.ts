/** Claims and checkpoints, as in docs/reference/protocol-failover.md. */

import { type Address, readNode } from "./address.js";
import { Reader, Writer } from "./bytes.js";
import { DIGEST_BYTES, TAG_BYTES } from "./crypto.js";

export const CLAIM_BYTES = 44;

/** A relay's word that its log had this chain before this record. */
export interface Claim {
  keyId: number;
  epoch: number;
  run: bigint;
  record: number;
  chain: Uint8Array;
  proof: Uint8Array;
}

export interface Checkpoint {
  position: Claim;
  standby: Address[];
  /** If not, it only names the standby. */
  isWhole: boolean;
  bytes: Uint8Array;
}

export function writeClaim({ keyId, epoch, run, record, chain, proof }: Claim): Uint8Array {
  return new Writer().u32(keyId).u32(epoch).u64(run).u32(record).bytes(chain).bytes(proof).finish();
}

export function readClaim(reader: Reader): Claim {
  return {
    keyId: reader.u32(),
    epoch: reader.u32(),
    run: reader.u64(),
    record: reader.u32(),
    chain: reader.bytes(DIGEST_BYTES),
    proof: reader.bytes(TAG_BYTES),
  };
}

export function readCheckpoint(bytes: Uint8Array): Checkpoint {
  const reader = new Reader(bytes);
  reader.u8(); // Any version will do,
  const head = new Reader(reader.sized());
  head.u32(); // and any key.
  return { position: readClaim(head), standby: readNode(head), isWhole: reader.left > 0, bytes };
}

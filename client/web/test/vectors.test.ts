/** The package against docs/reference/protocol-vectors.json. */

import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { test } from "node:test";
import { Client, readTicket } from "tickrelay";
import { Assembly } from "../dist/core/assembly.js";
import { RecoveryLog } from "../dist/base/recovery-log.js";
import { SendQueue } from "../dist/base/send-queue.js";
import { readPong, writePing } from "../dist/core/ping.js";
import { Reader, Writer } from "../dist/wire/bytes.js";
import { connectionKeys } from "../dist/wire/crypto.js";
import { DatagramCodec, type LinkHead, PART } from "../dist/wire/datagram.js";
import { readWholeEntries } from "../dist/wire/entries.js";
import { readCheckpoint, readClaim, writeClaim } from "../dist/wire/failover.js";
import { readAnswer, type Welcome, writeEvidence, writeJoin } from "../dist/wire/handshake.js";
import { STREAM, writePiece, writeReceipt } from "../dist/wire/transfer.js";

type Section = Record<string, string | number>;

const path = new URL("../../../docs/reference/protocol-vectors.json", import.meta.url);
const vectors = JSON.parse(readFileSync(path, "utf8")) as
  Record<"given" | "derived" | "ticket" | "welcome" | "uplink" | "downlink" | "moving" | "datagrams", Section>
  & { link: LinkHead; log: { first_record: number; proof: string; proof_encrypted: string; records: Section[] } };
const { given, derived, datagrams, moving, log } = vectors;

const bytes = (text: string | number) => Uint8Array.from(Buffer.from(String(text), "hex"));
const hex = (data: Uint8Array | undefined) => data && Buffer.from(data).toString("hex");
const u64 = (value: string | number) => new Writer().u64(BigInt(value)).finish();

const ticket = readTicket(String(vectors.ticket.text));
const nonce = bytes(given.client_nonce);
const keys = connectionKeys(ticket.seatKey, nonce, bytes(given.relay_nonce));
const answer = (name: string) => readAnswer(ticket, nonce, bytes(datagrams[name]));
const welcome = answer("welcome") as Welcome;
const codec = (encrypted: boolean) => new DatagramCodec(keys, welcome.connection, encrypted);

test("the ticket", () => {
  const { room, player, expiry, gateways: [gateway], node: [{ host, port }] } = ticket;
  const { text } = vectors.ticket;
  assert.deepEqual({ text, room, player, expiry, gateway, node: `${host}:${port}` }, vectors.ticket);
  assert.deepEqual([ticket.seat, hex(ticket.pass), hex(ticket.seatKey)], [given.seat, derived.pass, derived.seat_key]);
});

test("a connection's keys", () => {
  assert.deepEqual(
    [keys.upTag, keys.downTag, keys.upCipher, keys.downCipher].map(hex),
    [derived.up_tag, derived.down_tag, derived.up_cipher, derived.down_cipher],
  );
});

test("JOIN, without and with a cookie and a claim", () => {
  const from = { frame: Number(given.from_frame), fingerprint: bytes(given.fingerprint) };
  const request = { session: u64(given.session), sameSession: true, from };
  const claim = readClaim(new Reader(bytes(moving.claim)));
  assert.equal(hex(writeJoin(ticket, nonce, new Uint8Array(24), request)), datagrams.join);
  assert.equal(hex(writeJoin(ticket, nonce, bytes(given.cookie), request)), datagrams.join_with_cookie);
  assert.equal(hex(writeJoin(ticket, nonce, bytes(given.cookie), { ...request, claim })), datagrams.join_with_claim);
});

test("WELCOME", () => {
  const { role, flags, anchor, ...numbers } = vectors.welcome;
  assert.deepEqual([role, welcome.role, flags, welcome.encrypted, welcome.forked], [2, "authority", 1, true, false]);
  assert.equal(hex(welcome.anchor), anchor);
  for (const [name, value] of Object.entries(numbers)) {
    const field = name.replace(/_(.)/g, (_, letter: string) => letter.toUpperCase()) as keyof Welcome;
    assert.equal(Number(welcome[field]), value, name);
  }
});

test("VERSIONS is a hint, which names the cause of a join that times out", () => {
  const outcome = (...answers: string[]) => {
    const client = new Client(String(vectors.ticket.text), { random: (size) => nonce.slice(0, size) }, 0);
    for (const each of answers) client.receive(bytes(each), 0);
    while (!client.reason) client.transmit(client.deadline());
    assert.equal(client.now, 10_000);
    return client.reason;
  };
  const ours = String(datagrams.versions);
  const later = `${ours.slice(0, -4)}0201`;
  assert.deepEqual([outcome(later), outcome(`${later}0102`)], ["version_mismatch", "version_mismatch"]);
  for (const ignored of [ours, `${later}0101`, later.slice(0, -2), later.replace("3f", "00")]) {
    assert.equal(outcome(ignored), "unreachable");
  }
  assert.equal(outcome(later, String(datagrams.challenge)), "unreachable");
});

test("the other answers to a JOIN", () => {
  assert.deepEqual(answer("challenge"), { type: "challenge", cookie: bytes(given.cookie) });
  assert.deepEqual(answer("refusal"), { type: "refusal", reason: "kicked" });
  assert.deepEqual(answer("summons"), { type: "summons", record: 70012, firstPiece: 0, wanted: moving.wanted });
  const redirect = answer("redirect");
  assert(redirect?.type === "redirect");
  assert.deepEqual([redirect.epoch, `${redirect.node[0].host}:${redirect.node[0].port}`], [moving.epoch, moving.node]);
});

for (const [encrypted, suffix] of [[false, ""], [true, "_encrypted"]] as const) {
  test(`uplink${suffix}`, () => {
    const { sequence, input, next_record: next, records_arrived: marks } = vectors.uplink;
    const inputs = new SendQueue(1);
    inputs.resume(Number(sequence));
    inputs.push(0, bytes(input));
    const parts = new Writer();
    inputs.write(parts, PART.inputs);
    const arrived = Array.from(String(marks).matchAll(/x/g), ({ index }) => index).filter((record) => record > +next);
    parts.part(PART.receipt, writeReceipt(STREAM.log, 0, +next, arrived));
    const uplink = codec(encrypted).writeUplink(vectors.link, +next, parts.finish());
    assert.equal(hex(uplink), datagrams[`uplink${suffix}`]);
  });

  test(`notice${suffix}`, () => {
    const { next_report: nextReport, next_input: nextInput, next_frame: nextFrame } = vectors.downlink;
    const key = new Writer().u32(Number(given.label)).bytes(bytes(derived.record_key)).finish();
    assert.deepEqual(codec(encrypted).readNotice(bytes(datagrams[`notice${suffix}`])), {
      nextReport, nextInput, nextFrame, untilSealMs: +vectors.downlink.until_seal / 4, link: vectors.link, records: [],
      parts: new Writer().part(PART.key, key).finish(),
    });
  });

  test(`frames${suffix}`, () => {
    const { records } = codec(encrypted).readFrames(bytes(datagrams[`frames${suffix}`])) ?? assert.fail("the tag");
    assert.deepEqual(records.map(({ chain }) => hex(chain)), log.records.map((record) => record[`chain${suffix}`]));
    assert.deepEqual(records.map(({ proof }) => hex(proof)), [undefined, log[`proof${suffix}`]]);
    const assembly = new Assembly(log.first_record, records[0].chainBefore);
    for (const record of records.reverse()) assembly.takeRecord(record);
    assert.equal(assembly.lacksKey, encrypted);
    assembly.takeKey(Number(given.label), bytes(derived.record_key));
    assert.deepEqual(readWholeEntries(assembly.nextFrame(records[0].frame)?.entries ?? assert.fail("the frame")), [
      { type: "start", seed: bytes("a0a1a2a3a4a5a6a7a8a9aaabacadaeaf"), metadata: bytes("6d61703d37") },
      { type: "seat", seat: 3, role: "authority", name: "ann", metadata: bytes("726564") },
      { type: "joined", seat: 3 },
      { type: "resumed" },
      { type: "input", seat: 3, sequence: 65535, data: bytes("6a756d70") },
      { type: "input", seat: 4, sequence: 9, data: Uint8Array.from({ length: 126 }, (_, i) => i) },
      { type: "inputDropped", seat: 4, sequence: 10 },
      { type: "away", seat: 5 },
      { type: "left", seat: 6, reason: "kicked" },
      { type: "desync", frame: 69990, tie: false, seats: [4, 5] },
      { type: "snapshotKept", frame: 69000 },
      { type: "snapshotDonor", seat: 3, frame: 69900 },
      { type: "snapshotWanted" },
      { type: "paused" },
      { type: "end", reason: "closed" },
    ]);
  });
}

test("PROBE, PING and PONG", () => {
  assert.deepEqual(codec(false).readProbe(bytes(datagrams.probe)), u64(given.token));
  assert.equal(hex(writePing(u64(given.token))), datagrams.ping);
  assert.deepEqual(readPong(bytes(datagrams.pong)), u64(given.token));
});

test("a checkpoint and the log after it make the claim and its evidence", () => {
  const evidence = new RecoveryLog();
  evidence.connect(welcome);
  evidence.takeCheckpoint(readCheckpoint(bytes(moving.checkpoint)));
  evidence.takeFrame(codec(false).readFrames(bytes(datagrams.frames))?.records ?? [], welcome);
  const claim = evidence.claim ?? assert.fail("no claim");
  assert.equal(hex(writeClaim(claim)), moving.claim);
  const piece = writePiece({ stream: STREAM.evidence, name: claim.record, data: evidence.gather(claim.record) }, 0);
  assert.equal(hex(writeEvidence(ticket, nonce, piece)), datagrams.evidence);
});

test("no datagram passes with a bit flipped", () => {
  const readers: Record<string, (datagram: Uint8Array) => unknown> = {
    welcome: (datagram) => readAnswer(ticket, nonce, datagram),
    notice: (datagram) => codec(false).readNotice(datagram),
    frames: (datagram) => codec(false).readFrames(datagram),
    probe: (datagram) => codec(false).readProbe(datagram),
  };
  for (const [name, read] of Object.entries(readers)) {
    for (const index of bytes(datagrams[name]).keys()) {
      const flipped = bytes(datagrams[name]);
      flipped[index] ^= 1 << index % 8;
      assert.throws(() => assert(read(flipped)), `${name}, byte ${index}`);
    }
  }
});

test("a bad ticket's error says what is wrong", () => {
  const text = String(vectors.ticket.text);
  assert.deepEqual(readTicket(` ${text.slice(0, 40)}\n${text.slice(40)}\n`), ticket);
  const causes = {
    "cut or changed": text.slice(0, -3), "does not start": "", "character": `${text},`, "undefined": undefined,
  };
  for (const [cause, bad] of Object.entries(causes)) {
    assert.throws(() => readTicket(bad as string), { code: "bad_ticket", message: new RegExp(cause) });
  }
});

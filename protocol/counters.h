/*
 * What a core counts. Each table yields the enum or field, the JSON key, the metric and the help.
 * Only the core writes its counters; other threads read them a word at a time.
 */
#pragma once

#include <stdint.h>

#include "protocol/compiler.h"

/* clang-format off */
#define DROPS(X) \
	X(DROP_BAD_FRAME, "bad_frame", "An Ethernet, IP or UDP header was cut short or wrong") \
	X(DROP_BAD_CHECKSUM, "bad_checksum", "An IP, ICMP or UDP checksum was wrong") \
	X(DROP_NOT_FOR_US, "not_for_us", "Addressed to another host") \
	X(DROP_OTHER_PROTOCOL, "other_protocol", "A protocol that the relay does not speak") \
	X(DROP_FRAGMENT, "fragment", "An IP fragment") \
	X(DROP_CLOSED_PORT, "closed_port", "A UDP port that no core owns") \
	X(DROP_HANDOFF_FULL, "handoff_full", "The ring to the owning core was full") \
	X(DROP_NO_BUFFER, "no_buffer", "No packet buffer was free for an outgoing datagram") \
	X(DROP_TX_FULL, "tx_full", "The device had no space for an outgoing datagram") \
	X(DROP_TX_REFUSED, "tx_refused", "The driver or the kernel would not send a datagram") \
	X(DROP_MALFORMED, "malformed", "Not a tickrelay datagram") \
	X(DROP_UNKNOWN_VERSION, "unknown_version", "A join with another protocol version or suite") \
	X(DROP_UNKNOWN_KEY, "unknown_key", "A join under a fleet key that this node lacks") \
	X(DROP_UNKNOWN_CONNECTION, "unknown_connection", "No such connection") \
	X(DROP_BAD_TAG, "bad_tag", "Failed authentication") \
	X(DROP_REPLAYED, "replayed", "Seen before, or too old to tell") \
	X(DROP_JOIN_REFUSED, "join_refused", "A join for a room, seat or frame that is gone") \
	X(DROP_RATE_LIMITED, "rate_limited", "A join, ping or echo beyond the core's rate")

#define TOTALS(X) \
	X(rx_packets, "Packets received") \
	X(rx_bytes, "Bytes received") \
	X(tx_packets, "Packets sent") \
	X(tx_bytes, "Bytes sent") \
	X(tx_zero_copy, "Datagrams whose body the dataplane did not copy") \
	X(handed_off, "Packets passed to the core that owns their port") \
	X(polls, "Turns of the poll loop") \
	X(busy_us, "Time spent on turns that had work") \
	X(frames, "Frames sealed") \
	X(ticks_missed, "Ticks that ran a whole period late or more") \
	X(inputs, "Inputs accepted") \
	X(inputs_late, "Inputs that missed the frame they were addressed to") \
	X(inputs_deferred, "Times an input had to wait for its seat's budget or queue") \
	X(previews, "Datagrams that passed inputs on before their frame") \
	X(early_repeats, "Datagrams sent between ticks on lossy links") \
	X(history_datagrams, "Datagrams of repair, catch-up and snapshots") \
	X(joins, "Connections made") \
	X(roams, "Seats that moved to a new address") \
	X(adoptions, "Rooms taken over from another node") \
	X(evidence_rejected, "Checkpoints or history from a player that were forged or damaged") \
	X(evidence_too_new, "Checkpoints from a player that claimed to be of a later release") \
	X(forks, "Clients told to reload because their frames were on a dead branch") \
	X(snapshots_kept, "Snapshots that matched the agreed digest") \
	X(snapshots_rejected, "Snapshots that did not") \
	X(desyncs, "Disagreements between state hashes") \
	X(edits, "Edits of entities that were applied") \
	X(edits_refused, "Edits that a guard refused") \
	X(updates, "Entity updates sent") \
	X(updates_deferred, "Times an update had to wait for its seat's budget or for memory") \
	X(host_changes, "Hosts elected") \
	X(messages, "Messages accepted") \
	X(messages_dropped, "Unreliable messages that a newer one replaced, or that found no space") \
	X(messages_refused, "Held messages that an authority refused") \
	X(messages_unclaimed, "Messages given up for want of an authority, a host or a verdict") \
	X(slow_readers, "Seats disconnected because their messages piled up") \
	X(chunks_unavailable, "Log pages that found no packet memory, and are sent by copy") \
	X(events_lost, "Events that control was away or too slow for")

#define GAUGES(X) \
	X(rooms, "Open rooms") \
	X(players, "Connected seats") \
	X(rooms_free, "Rooms that can still be created") \
	X(seats_free, "Seats that no room has reserved") \
	X(history_kb_free, "History memory that no room has reserved or borrowed") \
	X(scratch_kb_free, "Memory for checkpoints, uploads and messages that is free") \
	X(input_cells_free, "Cells for queued inputs that are not taken")
/* clang-format on */

#define AS_DROP(symbol, name, help) symbol,
enum drop { DROPS(AS_DROP) DROP_COUNT };
#undef AS_DROP

/* Four buckets to each power of two, from 1 microsecond to 2 seconds. */
enum { LATENESS_BUCKETS = 80 };

struct core_counters {
#define AS_FIELD(name, help) uint64_t name;
	TOTALS(AS_FIELD)
	GAUGES(AS_FIELD)
#undef AS_FIELD
	uint64_t drops[DROP_COUNT];
	uint64_t lateness[LATENESS_BUCKETS]; /* ticks, by how long after their time they ran */
};

static inline unsigned lateness_bucket(uint64_t late_us)
{
	if (late_us < 4)
		return (unsigned)late_us;
	unsigned shift = highest_bit(late_us) - 2;
	unsigned bucket = 4 * shift + (unsigned)(late_us >> shift);
	return bucket < LATENESS_BUCKETS ? bucket : LATENESS_BUCKETS - 1;
}

/* The most lateness that `bucket` holds. */
uint64_t lateness_bucket_limit_us(unsigned bucket);

/* The limit of the bucket that holds quantile `fraction`; 0 if there are no ticks. */
uint64_t lateness_quantile_us(const uint64_t buckets[LATENESS_BUCKETS], double fraction);

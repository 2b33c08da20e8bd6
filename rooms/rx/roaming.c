/* A seat follows its player to a new address, once a probe sent there has been answered. */
#include "rooms/rx/internal.h"

#include "rooms/room/engine_state.h"
#include "rooms/tick/fan_out.h"

_Static_assert(PROBE_BYTES <= PARTS_OFFSET + TAG_BYTES,
	       "an unproven address never gets more than it sent");

/* Needs no state, and is good for one move of one connection to one address. */
static uint64_t path_token(const struct room *room, const struct seat *seat,
			   const struct peer *peer)
{
	uint8_t context[TAG_KEY_BYTES + sizeof(uint32_t) + sizeof *peer], digest[DIGEST_BYTES];
	struct writer writer = writer_of(context, sizeof context);
	write_bytes(&writer, seat->down_key, TAG_KEY_BYTES);
	write_u32(&writer, seat_detail(room, seat)->quality.roams);
	write_bytes(&writer, &peer->address, sizeof peer->address);
	write_u32(&writer, peer->route);
	key_derive(digest, sizeof digest, room->engine->config.entropy, "path",
		   writer_bytes(&writer));
	struct reader reader = reader_of(digest, sizeof digest);
	return read_u64(&reader);
}

void roaming_check(struct room *room, struct seat *seat, const struct peer *from)
{
	if (seat_is_at(seat, from)) {
		seat->peer = *from; /* the way back may have changed, as when a router fails over */
		return;
	}
	struct writer probe = writer_of(tx_buffer(room->engine), PROBE_BYTES);
	write_u8(&probe, DATAGRAM_PROBE);
	write_u64(&probe, path_token(room, seat, from));
	write_u64(&probe, tag_compute(seat->down_key, probe.start, writer_size(&probe)));
	tx_send(room->engine, from, PROBE_BYTES);
}

void roaming_confirm(struct room *room, struct seat *seat, const struct peer *from, uint64_t token)
{
	if (seat_is_at(seat, from) || token != path_token(room, seat, from))
		return;
	struct seat_detail *detail = seat_detail(room, seat);
	seat->peer = *from;
	detail->quality.roams++;
	detail->pacer = pacer_start(&seat->link);
	room->engine->counters->roams++;
	fan_out_remind(room, seat);
}

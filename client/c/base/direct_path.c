#include "client/c/base/direct_path.h"

#include <sodium.h>

#include "protocol/datagram.h"
#include "protocol/keys.h"
#include "protocol/numbers.h"

enum {
	/* Pings open the NATs. An address that does not answer is soon sent very little. */
	PING_US = 100 * US_PER_MS,
	EAGER_US = 3 * US_PER_S,
	RARE_PING_US = 2 * US_PER_S,
	PONG_GAP_US = PING_US / 2,
	WORKS_US = 500 * US_PER_MS,
	RTT_SMOOTHING = 4,
	BYTES_PER_S = 64 * 1024,
	BURST_US = 100 * US_PER_MS,
};

static void derive_keys(struct path_keys *keys, const uint8_t key[KEY_BYTES], uint8_t sender)
{
	key_derive(keys, sizeof *keys, key, "direct", BYTES_OF(sender));
}

void direct_path_open(struct direct_path *path, const struct introduction *peer, uint8_t own_seat,
		      uint64_t now_us)
{
	/* Under one key, packet numbers must go on, however often the path closes. */
	if (sodium_memcmp(path->peer.key, peer->key, KEY_BYTES) != 0) {
		*path = (struct direct_path){.own_seat = own_seat};
		derive_keys(&path->out, peer->key, own_seat);
		derive_keys(&path->in, peer->key, peer->seat);
	}
	if (!path->is_open ||
	    memcmp(&path->peer.address, &peer->address, sizeof peer->address) != 0) {
		memset(path->pings, 0, sizeof path->pings);
		path->works_until_us = path->ping_at_us = path->queued = 0;
		path->eager_until_us = now_us + EAGER_US;
	}
	path->peer = *peer;
	path->is_open = true;
}

void direct_path_queue(struct direct_path *path, enum direct_part kind, struct bytes head,
		       struct bytes rest, uint64_t now_us)
{
	struct writer parts =
		writer_of(path->parts + path->queued, sizeof path->parts - path->queued);
	write_part_head(&parts, (uint8_t)kind, head.size + rest.size);
	write_bytes(&parts, head.data, head.size);
	write_bytes(&parts, rest.data, rest.size);
	if (parts.failed || path->paid_until_us > now_us + BURST_US)
		return;
	path->queued += writer_size(&parts);
	path->paid_until_us =
		max(path->paid_until_us, now_us) +
		(DIRECT_HEAD_BYTES + writer_size(&parts) + TAG_BYTES) * US_PER_S / BYTES_PER_S;
}

uint64_t direct_path_deadline(const struct direct_path *path)
{
	if (!path->is_open)
		return NEVER;
	return path->queued ? 0 : min(path->ping_at_us, path->owes_pong ? path->pong_at_us : NEVER);
}

static void write_ping(struct direct_path *path, struct writer *parts, uint64_t now_us)
{
	unsigned index = path->pings_sent++ % PATH_PINGS_KEPT;
	randombytes_buf(&path->pings[index].token, sizeof(uint64_t));
	path->pings[index].sent_us = now_us;
	path->ping_at_us = now_us + (now_us < path->eager_until_us ? PING_US : RARE_PING_US);
	write_part(parts, DIRECT_PING, &path->pings[index].token, sizeof(uint64_t));
}

size_t direct_path_transmit(struct direct_path *path, uint8_t datagram[DATAGRAM_BYTES_MAX],
			    uint64_t now_us)
{
	if (now_us < direct_path_deadline(path) || path->sent == UINT32_MAX)
		return 0;
	struct writer writer = writer_of(datagram, DATAGRAM_BYTES_MAX);
	write_u8(&writer, DATAGRAM_DIRECT);
	write_u8(&writer, path->own_seat);
	write_u32(&writer, ++path->sent);
	if (now_us >= path->ping_at_us)
		write_ping(path, &writer, now_us);
	if (path->owes_pong && now_us >= path->pong_at_us) {
		write_part(&writer, DIRECT_PONG, &path->pong_token, sizeof path->pong_token);
		path->owes_pong = false;
		path->pong_at_us = now_us + PONG_GAP_US;
	}
	write_bytes(&writer, path->parts, path->queued);
	path->queued = 0;
	cipher_apply(datagram + DIRECT_HEAD_BYTES, writer_size(&writer) - DIRECT_HEAD_BYTES,
		     path->out.cipher, path->sent);
	write_u64(&writer, tag_compute(path->out.tag, datagram, writer_size(&writer)));
	return writer_size(&writer);
}

static void take_pong(struct direct_path *path, uint64_t token, uint64_t now_us)
{
	for (unsigned i = 0; i < PATH_PINGS_KEPT; i++) {
		if (!token || token != path->pings[i].token)
			continue;
		uint64_t rtt_us = now_us - min(path->pings[i].sent_us, now_us);
		if (direct_path_works(path, now_us))
			rtt_us = (rtt_us + (RTT_SMOOTHING - 1) * (uint64_t)path->rtt_us) /
				 RTT_SMOOTHING;
		path->pings[i].token = 0;
		path->rtt_us = (uint32_t)min(rtt_us, UINT32_MAX);
		path->works_until_us = now_us + WORKS_US;
		path->eager_until_us = now_us + EAGER_US;
		path->ping_at_us = min(path->ping_at_us, now_us + PING_US);
	}
}

struct reader direct_path_receive(struct direct_path *path, struct bytes datagram,
				  uint8_t plain[DATAGRAM_BYTES_MAX], uint64_t now_us)
{
	struct reader reader = reader_of(datagram.data, datagram.size);
	read_u16(&reader);
	uint32_t packet = read_u32(&reader);
	struct bytes sealed = read_bytes(&reader, reader_left(&reader) - TAG_BYTES);
	if (!path->is_open || reader.failed || packet <= path->highest ||
	    !tag_matches(path->in.tag, datagram))
		return reader_of(plain, 0);
	path->highest = packet;
	memcpy(plain, sealed.data, sealed.size);
	cipher_apply(plain, sealed.size, path->in.cipher, packet);
	struct reader parts = reader_of(plain, sealed.size);
	for (struct part part; read_part(&parts, &part);) {
		if (part.kind == DIRECT_PONG) {
			take_pong(path, read_u64(&part.body), now_us);
		} else if (part.kind == DIRECT_PING) {
			path->pong_token = read_u64(&part.body);
			path->owes_pong = true;
		}
	}
	return reader_of(plain, sealed.size);
}

/* Takes any datagram's tag or signature off, and puts a good one on, with a player's keys. */
#include "protocol/record.h"
#include "tests/fuzz/match/match.h"

static size_t trailer_bytes(uint8_t type)
{
	if (type == DATAGRAM_UPLINK || type == DATAGRAM_NOTICE || type == DATAGRAM_PROBE)
		return TAG_BYTES;
	return type == DATAGRAM_FRAMES || type == DATAGRAM_PING || type == DATAGRAM_PONG
		       ? 0
		       : SIGNATURE_BYTES;
}

/* NULL if the datagram has no encrypted parts. */
static const uint8_t *cipher_key(const tickrelay_client *client, const uint8_t *datagram)
{
	if (!client_is_encrypted(client))
		return NULL;
	return datagram[0] == DATAGRAM_UPLINK   ? client->connection.keys.up_cipher
	       : datagram[0] == DATAGRAM_NOTICE ? client->connection.keys.down_cipher
						: NULL;
}

static void toggle_cipher(const tickrelay_client *client, uint8_t *datagram, size_t size)
{
	struct uplink_head head;
	if (size <= sizeof head || !cipher_key(client, datagram))
		return;
	memcpy(&head, datagram, sizeof head);
	cipher_apply(datagram + sizeof head, size - sizeof head, cipher_key(client, datagram),
		     head.link.packet);
}

size_t seal_remove(const struct player *player, uint8_t *datagram, size_t size)
{
	size -= trailer_bytes(datagram[0]);
	toggle_cipher(player->client, datagram, size);
	return size;
}

static void tag_frames(const uint8_t key[TAG_KEY_BYTES], uint8_t *datagram, size_t size)
{
	struct reader reader = reader_of(datagram, size);
	struct frames_head head;
	read_into(&reader, &head, sizeof head);
	struct frames_claim claim = {head.downlink, head.first_record, head.proof, {0}};
	memcpy(claim.digest, head.anchor, DIGEST_BYTES);
	for (struct record record; record_read(&reader, &record);)
		record_chain(claim.digest, claim.digest, record.whole);
	head.tag = tag_compute(key, &claim, sizeof claim);
	memcpy(datagram + offsetof(struct frames_head, tag), &head.tag, sizeof head.tag);
}

/* The forger holds the ticket for whatever pass it has written, so that seat's player is lost. */
static struct handshake handshake_claimed(struct match *match, struct bytes datagram)
{
	struct handshake handshake = {0};
	struct piece piece;
	if (datagram.data[0] == DATAGRAM_JOIN)
		join_read(&handshake.join, datagram);
	else
		evidence_read(&handshake.join, &piece, datagram);
	seat_key_derive(handshake.seat_key, &match->keys.keys[0], &handshake.join.pass);
	for (unsigned i = 0; i < PLAYER_COUNT; i++)
		match->players[i].compromised |= match->players[i].seat == handshake.join.pass.seat;
	return handshake;
}

static void sign(struct player *player, unsigned node, uint8_t *datagram, size_t size)
{
	const tickrelay_client *client = player->client;
	struct handshake handshake = client->primary.handshake;
	if (datagram[0] == DATAGRAM_JOIN || datagram[0] == DATAGRAM_EVIDENCE)
		handshake = handshake_claimed(player->match, (struct bytes){datagram, size});
	else if (client->standby.active && client->standby.node.addresses[0].ip[15] == node)
		handshake = client->standby.handshake;

	uint8_t context[NONCE_BYTES + DATAGRAM_BYTES_MAX];
	memcpy(mempcpy(context, handshake.join.nonce, NONCE_BYTES), datagram, size);
	key_derive(datagram + size, SIGNATURE_BYTES, handshake.seat_key, "handshake",
		   (struct bytes){context, NONCE_BYTES + size});
}

size_t seal_apply(struct player *player, unsigned node, uint8_t *datagram, size_t size)
{
	const struct connection_keys *keys = &player->client->connection.keys;
	size_t trailer = trailer_bytes(datagram[0]);
	size = min(size, DATAGRAM_BYTES_MAX - trailer);
	toggle_cipher(player->client, datagram, size);
	if (datagram[0] == DATAGRAM_FRAMES) {
		tag_frames(keys->down_tag, datagram, size);
	} else if (trailer == TAG_BYTES) {
		uint64_t tag =
			tag_compute(datagram[0] == DATAGRAM_UPLINK ? keys->up_tag : keys->down_tag,
				    datagram, size);
		memcpy(datagram + size, &tag, sizeof tag);
	} else if (trailer) {
		sign(player, node, datagram, size);
	}
	return size + trailer;
}

#include "client/c/messages/direct.h"

#include <sodium.h>
#include <stdlib.h>

#include "client/c/base/direct_path.h"
#include "client/c/messages/internal.h"
#include "client/c/state/replica.h"
#include "protocol/room_settings.h"

enum {
	ASK_US = 200 * US_PER_MS,
	/* A kick must end a path even if the relay's word of it never comes. */
	LEASE_US = 3 * US_PER_S,
	/* A direct copy would overtake a NEARBY message of its kind, which is then never shown. */
	AFTER_NEARBY_US = US_PER_S,
	/* Small earlier inputs go along, in case their datagram was lost. */
	REPEATS = 2,
	REPEATED_BYTES_MAX = 128,
};

struct heard {
	uint32_t session, former_session;
	uint32_t counts[UINT8_MAX + 1]; /* by kind */
};

struct direct {
	uint64_t ask_at_us, lease_until_us;
	uint32_t held_kinds;
	uint32_t session, count;                  /* which number our latest messages */
	uint64_t relayed_until_us[UINT8_MAX + 1]; /* by kind */
	struct {
		size_t size;
		uint8_t pair[REPEATED_BYTES_MAX];
	} recent[REPEATS]; /* oldest first */
	struct direct_path paths[DIRECT_ACTORS_MAX];
	struct heard heard[DIRECT_ACTORS_MAX];
};

void direct_connect(tickrelay_client *client)
{
	if (!client->direct && client->options.direct &&
	    client->connection.welcome.flags & WELCOME_DIRECT &&
	    (client->direct = calloc(1, sizeof *client->direct)))
		client->direct->session = randombytes_random();
	if (client->direct)
		memset(client->direct->recent, 0, sizeof client->direct->recent);
}

void direct_free(tickrelay_client *client)
{
	if (client->direct)
		sodium_memzero(client->direct, sizeof *client->direct);
	free(client->direct);
}

static bool has_paths(const tickrelay_client *client)
{
	return client->direct && client->phase == PHASE_CONNECTED &&
	       client->now_us < client->direct->lease_until_us;
}

void direct_write_request(tickrelay_client *client, struct writer *parts)
{
	if (!client->direct || client->now_us < client->direct->ask_at_us)
		return;
	client->direct->ask_at_us = client->now_us + ASK_US;
	write_part_head(parts, PART_PEERS_WANTED, 0);
}

void direct_take_peers(tickrelay_client *client, struct reader *body)
{
	struct direct *direct = client->direct;
	uint32_t listed = 0, held_kinds = read_u32(body);
	if (!direct || body->failed)
		return;
	direct->held_kinds = held_kinds;
	direct->lease_until_us = client->now_us + LEASE_US;
	for (struct introduction peer;
	     introduction_read(&peer, body) && peer.seat < DIRECT_ACTORS_MAX;) {
		direct_path_open(&direct->paths[peer.seat], &peer,
				 (uint8_t)client->ticket.pass.seat, client->now_us);
		listed |= UINT32_C(1) << peer.seat;
	}
	for (unsigned seat = 0; seat < DIRECT_ACTORS_MAX; seat++)
		direct->paths[seat].is_open = listed >> seat & 1;
}

uint32_t tickrelay_direct_rtt_us(const tickrelay_client *client, uint16_t seat)
{
	if (!has_paths(client) || seat >= DIRECT_ACTORS_MAX)
		return 0;
	const struct direct_path *path = &client->direct->paths[seat];
	uint64_t relayed_us =
		client->connection.link.rtt_us + (uint64_t)path->peer.relay_rtt_ms * US_PER_MS;
	return direct_path_works(path, client->now_us) && path->rtt_us < relayed_us
		       ? (uint32_t)max(path->rtt_us, 1)
		       : 0;
}

static void send_to(tickrelay_client *client, unsigned seat, enum direct_part kind,
		    struct bytes head, struct bytes rest)
{
	if (tickrelay_direct_rtt_us(client, (uint16_t)seat))
		direct_path_queue(&client->direct->paths[seat], kind, head, rest, client->now_us);
}

static bool is_held(const struct direct *direct, uint8_t kind)
{
	return kind < HELD_KINDS && direct->held_kinds >> kind & 1;
}

/* Only the relay knows who is nearby. */
static bool is_for(const tickrelay_client *client, const tickrelay_message *message, unsigned seat)
{
	for (size_t i = 0; message->to == TICKRELAY_TO_SEATS && i < message->seat_count; i++)
		if (message->seats[i] == seat)
			return true;
	return message->to == TICKRELAY_TO_EVERYONE ||
	       (message->to == TICKRELAY_TO_HOST && seat == replica_host(client));
}

void direct_send_latest(tickrelay_client *client, const tickrelay_message *message,
			struct writer *number)
{
	struct direct *direct = client->direct;
	uint8_t buffer[1 + MESSAGE_NUMBER_BYTES];
	struct writer head = writer_of(buffer, sizeof buffer);
	if (!++direct->count)
		direct->session += ++direct->count;
	write_u8(&head, message->kind);
	write_u32(&head, direct->session);
	write_u32(&head, direct->count);
	write_bytes(number, buffer + 1, MESSAGE_NUMBER_BYTES);
	if (message->to == TICKRELAY_TO_NEARBY)
		direct->relayed_until_us[message->kind] = client->now_us + AFTER_NEARBY_US;
	if (is_held(direct, message->kind) ||
	    client->now_us < direct->relayed_until_us[message->kind])
		return;
	for (unsigned seat = 0; seat < DIRECT_ACTORS_MAX; seat++)
		if (is_for(client, message, seat))
			send_to(client, seat, DIRECT_LATEST, writer_bytes(&head),
				(struct bytes){message->data.data, message->data.size});
}

bool direct_is_new(tickrelay_client *client, const struct delivery_header *header,
		   struct reader *number)
{
	uint32_t session = read_u32(number), count = read_u32(number);
	if (!client->direct || number->failed || header->sender >= DIRECT_ACTORS_MAX)
		return false;
	struct heard *heard = &client->direct->heard[header->sender];
	if (session != heard->session && session != heard->former_session)
		*heard = (struct heard){.session = session, .former_session = heard->session};
	if (session != heard->session || count <= heard->counts[header->kind])
		return false;
	heard->counts[header->kind] = count;
	return true;
}

void direct_send_preview(tickrelay_client *client, uint32_t frame, struct bytes input)
{
	struct direct *direct = client->direct;
	if (!direct || !client_has_previews(client))
		return;
	uint8_t buffer[sizeof frame + ENTRY_BYTES_MAX], repeats[REPEATS * REPEATED_BYTES_MAX];
	struct writer pair = writer_of(buffer, sizeof buffer),
		      earlier = writer_of(repeats, sizeof repeats);
	write_u32(&pair, frame);
	input_entry_write(&pair, client->ticket.pass.seat,
			  (uint16_t)(client->inputs.first_sequence + client->inputs.count - 1),
			  input);
	bool is_small = writer_size(&pair) <= REPEATED_BYTES_MAX;
	for (unsigned i = 0; is_small && i < REPEATS; i++)
		write_bytes(&earlier, direct->recent[i].pair, direct->recent[i].size);
	for (unsigned seat = 0; seat < DIRECT_ACTORS_MAX; seat++)
		send_to(client, seat, DIRECT_PREVIEW, writer_bytes(&earlier), writer_bytes(&pair));
	memmove(direct->recent, direct->recent + 1, (REPEATS - 1) * sizeof *direct->recent);
	direct->recent[REPEATS - 1].size = is_small ? writer_size(&pair) : 0;
	memcpy(direct->recent[REPEATS - 1].pair, buffer, direct->recent[REPEATS - 1].size);
}

uint64_t direct_deadline(const tickrelay_client *client)
{
	uint64_t deadline = NEVER;
	for (unsigned seat = 0; has_paths(client) && seat < DIRECT_ACTORS_MAX; seat++)
		deadline = min(deadline, direct_path_deadline(&client->direct->paths[seat]));
	return max(deadline, client->now_us);
}

size_t direct_transmit(tickrelay_client *client, uint8_t *datagram, struct address *to)
{
	for (unsigned seat = 0; has_paths(client) && seat < DIRECT_ACTORS_MAX; seat++) {
		struct direct_path *path = &client->direct->paths[seat];
		size_t size = direct_path_transmit(path, datagram, client->now_us);
		if (size) {
			*to = path->peer.address;
			return size;
		}
	}
	return 0;
}

static void take_latest(tickrelay_client *client, uint8_t sender, struct reader *body)
{
	struct delivery_header header = {.sender = sender, .kind = read_u8(body)};
	if (!is_held(client->direct, header.kind) &&
	    reader_left(body) <= MESSAGE_NUMBER_BYTES + LATEST_BYTES_MAX &&
	    direct_is_new(client, &header, body))
		channels_keep_latest(client, &header, read_rest(body));
}

/* A player may speak only of its own inputs, and only of those that the relay could take. */
static bool are_plausible(const tickrelay_client *client, uint8_t sender, struct reader pairs)
{
	for (struct entry entry; reader_left(&pairs);)
		if (read_u32(&pairs) >
			    (uint64_t)client->clock.frame + 2 * (uint64_t)INPUT_LEAD_FRAMES_MAX ||
		    !entry_read(&pairs, &entry) || entry.kind != ENTRY_INPUT ||
		    entry.seat != sender || entry.data.size > INPUT_BYTES_MAX)
			return false;
	return true;
}

void direct_receive(tickrelay_client *client, struct bytes datagram)
{
	uint8_t plain[DATAGRAM_BYTES_MAX];
	uint8_t sender = datagram.size > 1 ? datagram.data[1] : DIRECT_ACTORS_MAX;
	if (!has_paths(client) || sender >= DIRECT_ACTORS_MAX)
		return;
	struct reader parts = direct_path_receive(&client->direct->paths[sender], datagram, plain,
						  client->now_us);
	for (struct part part; read_part(&parts, &part);)
		if (part.kind == DIRECT_LATEST)
			take_latest(client, sender, &part.body);
		else if (part.kind == DIRECT_PREVIEW && client_has_previews(client) &&
			 are_plausible(client, sender, part.body))
			preview_queue_add(&client->previews, &part.body, true);
}

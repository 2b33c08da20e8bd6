#include "tests/unit/dataplane/rig_player.h"

void rig_player_open(struct rig_player *player, const struct ticket *ticket)
{
	char text[TICKET_TEXT_BYTES_MAX];
	ticket_encode(ticket, text);
	REQUIRE(tickrelay_new(&player->client, text, NULL) == TICKRELAY_OK);
}

static void simulate(struct rig_player *player, tickrelay_frame frame)
{
	REQUIRE(frame.number == player->frames && frame.number < player->agreed_count);
	player->frames++;
	for (size_t i = 0; i < frame.entries.size; i++)
		player->state = (player->state + frame.entries.data[i]) * 0x100000001b3;
	uint64_t *agreed = &player->agreed[frame.number];
	REQUIRE(!*agreed || *agreed == player->state);
	*agreed = player->state;

	tickrelay_entry entry = TICKRELAY_INIT(tickrelay_entry);
	while (tickrelay_next_entry(&frame, &entry))
		player->inputs_seen += entry.type == TICKRELAY_ENTRY_INPUT;

	uint8_t input[TICKRELAY_INPUT_MAX];
	memset(input, (int)(player->host + player->frames), player->input_bytes);
	tickrelay_send_input(player->client, input, player->input_bytes);
	tickrelay_report_hash(player->client, frame.number, player->state);
}

void rig_player_receive(struct rig_player *player, const struct flat_frame *flat, uint64_t now_us)
{
	REQUIRE(rig_is_sound_udp(flat));
	tickrelay_receive(player->client, flat->bytes + FRAME_HEADERS_BYTES,
			  flat->size - FRAME_HEADERS_BYTES, now_us);
	tickrelay_event event = TICKRELAY_INIT(tickrelay_event);
	while (tickrelay_next_event(player->client, &event))
		if (event.type == TICKRELAY_EVENT_FRAME)
			simulate(player, event.frame);
}

struct rte_mbuf *rig_player_transmit(struct rig_player *player, const struct rig *rig)
{
	uint8_t datagram[TICKRELAY_DATAGRAM_MAX];
	tickrelay_address to;
	size_t size = tickrelay_transmit(player->client, datagram, &to, rig->now_us);
	return size ? rig_packet(rig, player->host, player->core, (struct bytes){datagram, size})
		    : NULL;
}

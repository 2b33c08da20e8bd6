#include "tests/bench/real_client.h"

#include "tests/bench/load_client.h"
#include "tests/unit/dataplane/rig_player.h"

void real_client_open(struct real_client *real_client, uint32_t player, const struct ticket *ticket)
{
	struct rig_player opened = {0};
	rig_player_open(&opened, ticket);
	*real_client = (struct real_client){.client = opened.client, .player = player};
}

static void check_input(struct real_client *real_client, const tickrelay_entry *entry,
			size_t input_bytes)
{
	const uint8_t *input = entry->data.data;
	REQUIRE(entry->seat < PLAYERS_MAX && entry->data.size == input_bytes);
	REQUIRE(memcmp(input, input + 1, input_bytes - 1) == 0);
	REQUIRE(!real_client->heard_from[entry->seat] ||
		input[0] == (uint8_t)(real_client->last_input[entry->seat] + 1));
	real_client->heard_from[entry->seat] = true;
	real_client->last_input[entry->seat] = input[0];
	real_client->inputs_seen++;
}

static void play(struct real_client *real_client, const struct workload *workload,
		 tickrelay_frame frame)
{
	REQUIRE(frame.number == real_client->frames);
	real_client->frames++;
	tickrelay_entry entry = TICKRELAY_INIT(tickrelay_entry);
	while (tickrelay_next_entry(&frame, &entry))
		if (entry.type == TICKRELAY_ENTRY_INPUT)
			check_input(real_client, &entry, workload->input_bytes);

	uint8_t input[TICKRELAY_INPUT_MAX];
	memset(input, (int)real_client->frames, workload->input_bytes);
	REQUIRE(tickrelay_send_input(real_client->client, input, workload->input_bytes) ==
		TICKRELAY_OK);
	if (workload->hashes)
		tickrelay_report_hash(real_client->client, frame.number,
				      state_hash_at(frame.number));
}

void real_client_receive(struct real_client *real_client, const struct workload *workload,
			 struct bytes datagram, uint64_t now_us)
{
	tickrelay_receive(real_client->client, datagram.data, datagram.size, now_us);
	if (workload_is_state(workload)) {
		real_client_play_state(real_client, workload);
		return;
	}
	tickrelay_event event = TICKRELAY_INIT(tickrelay_event);
	while (tickrelay_next_event(real_client->client, &event))
		if (event.type == TICKRELAY_EVENT_FRAME)
			play(real_client, workload, event.frame);
}

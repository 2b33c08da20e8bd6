#include "tests/bench/real_client.h"

#include "tests/bench/load_client.h"
#include "tests/unit/dataplane/rig_player.h"

void witness_open(struct witness *witness, uint32_t player, const struct ticket *ticket)
{
	struct rig_player opened = {0};
	rig_player_open(&opened, ticket);
	*witness = (struct witness){.client = opened.client, .player = player};
}

static void check_input(struct witness *witness, const tickrelay_entry *entry, size_t input_bytes)
{
	const uint8_t *input = entry->data.data;
	REQUIRE(entry->seat < PLAYERS_MAX && entry->data.size == input_bytes);
	REQUIRE(memcmp(input, input + 1, input_bytes - 1) == 0);
	REQUIRE(!witness->heard_from[entry->seat] ||
		input[0] == (uint8_t)(witness->last_input[entry->seat] + 1));
	witness->heard_from[entry->seat] = true;
	witness->last_input[entry->seat] = input[0];
	witness->inputs_seen++;
}

static void play(struct witness *witness, const struct workload *workload, tickrelay_frame frame)
{
	REQUIRE(frame.number == witness->frames);
	witness->frames++;
	tickrelay_entry entry = TICKRELAY_INIT(tickrelay_entry);
	while (tickrelay_next_entry(&frame, &entry))
		if (entry.type == TICKRELAY_ENTRY_INPUT)
			check_input(witness, &entry, workload->input_bytes);

	uint8_t input[TICKRELAY_INPUT_MAX];
	memset(input, (int)witness->frames, workload->input_bytes);
	REQUIRE(tickrelay_send_input(witness->client, input, workload->input_bytes) ==
		TICKRELAY_OK);
	if (workload->hashes)
		tickrelay_report_hash(witness->client, frame.number, state_hash_at(frame.number));
}

void witness_receive(struct witness *witness, const struct workload *workload,
		     struct bytes datagram, uint64_t now_us)
{
	tickrelay_receive(witness->client, datagram.data, datagram.size, now_us);
	if (workload_is_state(workload)) {
		witness_play_state(witness, workload);
		return;
	}
	tickrelay_event event = TICKRELAY_INIT(tickrelay_event);
	while (tickrelay_next_event(witness->client, &event))
		if (event.type == TICKRELAY_EVENT_FRAME)
			play(witness, workload, event.frame);
}

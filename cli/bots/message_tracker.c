#include "cli/bots/message_tracker.h"

#include <stdlib.h>
#include <string.h>
#include <sys/param.h>

#include "cli/bots/game.h"

enum { LONG_MESSAGE_EVERY = 16, SHORT_MESSAGE_BYTES = 8, SHORT_MESSAGE_SIZES = 40 };

/* Some reliable ones need several datagrams. */
static size_t make_payload(const struct message_tracker *tracker, uint32_t index, uint8_t *payload)
{
	uint32_t turn = index + tracker->sender;
	bool is_long = tracker->channel != TICKRELAY_LATEST && turn % LONG_MESSAGE_EVERY == 0;
	size_t size =
		is_long ? PAYLOAD_BYTES_MAX : SHORT_MESSAGE_BYTES + turn % SHORT_MESSAGE_SIZES;
	game_make_input(payload, size, tracker->sender * CHANNEL_COUNT + tracker->channel, index);
	memcpy(payload, &index, sizeof index);
	return size;
}

size_t message_tracker_write(struct message_tracker *tracker, uint8_t payload[PAYLOAD_BYTES_MAX])
{
	if (tracker->sent / 8 >= tracker->capacity) {
		size_t capacity = 2 * (tracker->sent / 8 + 1);
		uint8_t *arrived = realloc(tracker->arrived, capacity);
		if (!arrived)
			return 0;
		memset(arrived + tracker->capacity, 0, capacity - tracker->capacity);
		tracker->arrived = arrived;
		tracker->capacity = capacity;
	}
	return make_payload(tracker, tracker->sent, payload);
}

static bool was_sent(const struct message_tracker *tracker, tickrelay_bytes payload,
		     uint32_t *index)
{
	uint8_t expected[PAYLOAD_BYTES_MAX];
	if (payload.size < sizeof *index)
		return false;
	memcpy(index, payload.data, sizeof *index);
	return *index < tracker->sent && make_payload(tracker, *index, expected) == payload.size &&
	       memcmp(payload.data, expected, payload.size) == 0;
}

void message_tracker_note(struct message_tracker *tracker, tickrelay_bytes payload)
{
	uint32_t index;
	tracker->received++;
	if (!was_sent(tracker, payload, &index) || isset(tracker->arrived, index)) {
		tracker->misplaced++;
		return;
	}
	setbit(tracker->arrived, index);
	if (tracker->channel != TICKRELAY_UNORDERED && index < tracker->after_newest)
		tracker->misplaced++;
	tracker->after_newest = MAX(tracker->after_newest, index + 1);
}

bool message_tracker_is_complete(struct message_tracker *tracker)
{
	tracker->first_awaited = MAX(tracker->first_awaited, tracker->excused);
	while (tracker->first_awaited < tracker->sent &&
	       isset(tracker->arrived, tracker->first_awaited))
		tracker->first_awaited++;
	return tracker->channel == TICKRELAY_LATEST || tracker->first_awaited == tracker->sent;
}

void message_tracker_close(struct message_tracker *tracker, struct bots_results *results)
{
	results->messages_sent += tracker->sent;
	results->messages_received += tracker->received;
	results->messages_misplaced += tracker->misplaced;
	for (uint32_t i = 0; tracker->channel != TICKRELAY_LATEST && i < tracker->sent; i++)
		if (isclr(tracker->arrived, i)) {
			results->messages_excused += i < tracker->excused;
			results->messages_lost += i >= tracker->excused;
		}
	free(tracker->arrived);
}

/*
 * The game that every player runs. It reads all that it is given, and unless its own keys were
 * used, holds the relay to its promises whatever the others send.
 */
#include <math.h>

#include "protocol/entry.h"
#include "tests/fuzz/match/match.h"

enum { SNAPSHOT_BYTES = 2500, LOG_BYTES = 1500 };

static uint64_t digest_of(tickrelay_bytes bytes)
{
	return tickrelay_hash_bytes(TICKRELAY_HASH_START, bytes.data, bytes.size);
}

static void check_payload(const struct player *player, uint16_t sender, tickrelay_bytes data)
{
	if (player->compromised || sender != BYSTANDER ||
	    player->match->players[BYSTANDER].compromised || !data.size)
		return;
	REQUIRE(data.data[0] == (uint8_t)data.size &&
		!memcmp(data.data, data.data + 1, data.size - 1));
}

static void react(struct player *player, const tickrelay_entry *entry, uint32_t frame)
{
	static uint8_t bytes[SNAPSHOT_BYTES];
	memcpy(bytes, &player->state, sizeof player->state);
	if (entry->type == TICKRELAY_ENTRY_INPUT)
		check_payload(player, entry->seat, entry->data);
	else if (entry->type == TICKRELAY_ENTRY_SNAPSHOT_WANTED)
		tickrelay_offer_snapshot(player->client, frame, bytes, SNAPSHOT_BYTES);
	else if (entry->type == TICKRELAY_ENTRY_DESYNC)
		tickrelay_send_log(player->client, entry->frame, bytes, LOG_BYTES);
	else if (entry->type == TICKRELAY_ENTRY_END)
		tickrelay_report_result(player->client, bytes, sizeof player->state);
}

static bool is_only_unknown_entries(tickrelay_bytes rest)
{
	struct reader reader = reader_of(rest.data, rest.size);
	struct entry entry;
	return !entry_read(&reader, &entry) && !reader.failed;
}

static void read_entries(struct player *player, const tickrelay_event *event)
{
	tickrelay_frame frame = event->frame;
	for (tickrelay_entry entry = TICKRELAY_INIT(tickrelay_entry);
	     tickrelay_next_entry(&frame, &entry);) {
		REQUIRE(entry.type != TICKRELAY_ENTRY_START ||
			entry.seed.size == TICKRELAY_SEED_BYTES);
		react(player, &entry, frame.number);
	}
	REQUIRE(player->compromised || is_only_unknown_entries(frame.entries));
	player->fingerprint = event->fingerprint;
	player->next_frame = frame.number + 1;
	player->knows_next_frame = true;
}

static void simulate(struct player *player, const tickrelay_event *event)
{
	struct match *match = player->match;
	uint32_t number = event->frame.number;
	uint64_t digest = digest_of(event->frame.entries) | 1;
	REQUIRE(!player->knows_next_frame || number == player->next_frame);
	if (!player->compromised && !match->may_fork && number < FRAMES_COMPARED) {
		REQUIRE(!match->frame_digests[number] || match->frame_digests[number] == digest);
		match->frame_digests[number] = digest;
	}
	player->state = (number ? player->state * 31 : 0) + digest;
	tickrelay_report_hash(player->client, number, player->state);
	read_entries(player, event);
}

static void load_snapshot(struct player *player, const tickrelay_event *event)
{
	struct reader state = reader_of(event->data.data, event->data.size);
	player->state = read_u64(&state);
	read_entries(player, event);
}

static void read_roster(const tickrelay_event *event)
{
	tickrelay_frame frame = event->frame;
	for (tickrelay_entry entry = TICKRELAY_INIT(tickrelay_entry);
	     tickrelay_next_entry(&frame, &entry);)
		REQUIRE(entry.type == TICKRELAY_ENTRY_START ||
			(entry.type == TICKRELAY_ENTRY_SEAT && entry.seat < event->data.size &&
			 event->data.data[entry.seat] < TICKRELAY_GONE));
}

static void read_message(struct player *player, const tickrelay_event *event)
{
	REQUIRE(event->data.size <= TICKRELAY_MESSAGE_MAX && event->channel <= TICKRELAY_LATEST);
	check_payload(player, event->seat, event->data);
	if (event->held)
		tickrelay_judge_message(player->client, event->held, digest_of(event->data) % 3);
}

static void look_at(const struct player *player, uint32_t id)
{
	const tickrelay_client *client = player->client;
	tickrelay_entity entity = TICKRELAY_INIT(tickrelay_entity);
	uint8_t values[PROPERTY_COUNT][ENTITY_BYTES_MAX];
	float drawn[3], position[2];
	if (!tickrelay_get_entity(client, id, &entity))
		return;
	for (int property = 0; property < PROPERTY_COUNT; property++)
		REQUIRE(tickrelay_get(client, id, property, values[property], sizeof *values) <=
			sizeof *values);
	bool is_drawn = tickrelay_interpolate(client, id, player->match->now_us, drawn);
	if (player->compromised || player->edited)
		return;

	memcpy(position, values[POSITION], sizeof position);
	for (unsigned axis = 0; axis < 2; axis++) {
		REQUIRE(position[axis] >= 0 && position[axis] <= MAP_SIDE);
		REQUIRE(!is_drawn || isfinite(drawn[axis]));
	}
	REQUIRE(values[HEALTH][0] <= HEALTH_MAX && values[SWITCH][0] <= 1);
}

/* A full lockstep log may drop frames before a latecomer asks for them, or while it catches up. */
static bool may_lack_history(const struct player *player)
{
	struct room *room = node_room(player->match->owner);
	return player->came_late && room && !room->is_state_room && room_oldest_frame(room) > 0;
}

void game_take_event(struct player *player, const tickrelay_event *event)
{
	bool has_excuse =
		player->seat != BYSTANDER || player->compromised || player->match->disturbed;
	REQUIRE(!player->closed);
	switch (event->type) {
	case TICKRELAY_EVENT_FRAME:
		simulate(player, event);
		break;
	case TICKRELAY_EVENT_SNAPSHOT:
		load_snapshot(player, event);
		break;
	case TICKRELAY_EVENT_WAITING:
		REQUIRE(event->data.size <= ACTORS_MAX);
		break;
	case TICKRELAY_EVENT_PREVIEW:
		check_payload(player, event->seat, event->data);
		break;
	case TICKRELAY_EVENT_ROSTER:
		read_roster(event);
		break;
	case TICKRELAY_EVENT_FORKED:
		REQUIRE(player->compromised || player->match->may_fork);
		player->knows_next_frame = false;
		break;
	case TICKRELAY_EVENT_RECONNECTING:
		REQUIRE(has_excuse || may_lack_history(player));
		break;
	case TICKRELAY_EVENT_MESSAGES_LOST:
		REQUIRE(has_excuse || player->came_after_overflow ||
			player->sent_message); /* perhaps to a host who is not there */
		break;
	case TICKRELAY_EVENT_CLOSED:
		REQUIRE(has_excuse || (event->reason == TICKRELAY_REASON_HISTORY_GONE &&
				       may_lack_history(player)));
		REQUIRE(*tickrelay_reason_name(event->reason));
		player->closed = true;
		break;
	case TICKRELAY_EVENT_MESSAGE:
		read_message(player, event);
		break;
	case TICKRELAY_EVENT_ENTER:
	case TICKRELAY_EVENT_CHANGE:
	case TICKRELAY_EVENT_REFUSED:
		look_at(player, event->entity);
		break;
	default:
		break;
	}
}

#include "tests/sim/messages/oracle.h"

struct message_oracle message_oracle;

void oracle_reset(void)
{
	message_oracle.sent_count = 0;
	memset(message_oracle.receivers, 0, sizeof message_oracle.receivers);
}

static unsigned index_of(const struct player *player)
{
	const struct world *world = player->match->world;
	CHECK(world, player->session - world->sessions < RECEIVERS_MAX);
	return (unsigned)(player->session - world->sessions);
}

struct receiver *oracle_receiver(struct player *player)
{
	struct receiver *receiver = &message_oracle.receivers[index_of(player)];
	receiver->player = player;
	return receiver;
}

static const uint8_t *data_of(uint32_t id, size_t size)
{
	static uint8_t data[TICKRELAY_MESSAGE_MAX + 2 * sizeof(uint64_t)];
	for (size_t offset = 0; offset < size; offset += sizeof(uint64_t))
		memcpy(data + offset, &(uint64_t){mix((uint64_t)id << 32 | offset)},
		       sizeof(uint64_t));
	return memcpy(data, &id, sizeof id);
}

static bool is_refused(const struct sent_message *tracked)
{
	return tracked->held && (tracked - message_oracle.sent_messages) % 3 == 0;
}

static bool is_for(const struct sent_message *tracked, const struct player *reader)
{
	tickrelay_role role = player_info(reader).role;
	if (role == TICKRELAY_SPECTATOR && reader->match->description.settings.spectator_delay_ms)
		return false;
	if (tracked->message.to == TICKRELAY_TO_SEATS)
		return reader->seat == tracked->seat;
	return reader != message_oracle.receivers[tracked->sender].player &&
	       (tracked->message.to == TICKRELAY_TO_EVERYONE || role == TICKRELAY_AUTHORITY);
}

tickrelay_status oracle_send(struct player *player, tickrelay_message message)
{
	struct world *world = player->match->world;
	uint32_t id = message_oracle.sent_count + 1;
	CHECK(world, id < SENT_MESSAGES_MAX && message.kind < KINDS);
	message.size = sizeof message;
	message.data.data = data_of(id, message.data.size);
	tickrelay_status status = tickrelay_send_message(player->client, &message);
	if (status)
		return status;
	struct sent_message *tracked =
		&message_oracle.sent_messages[message_oracle.sent_count = id];
	*tracked = (struct sent_message){
		.message = message,
		.sender = (uint8_t)(oracle_receiver(player) - message_oracle.receivers),
		.seat = message.seat_count ? message.seats[0] : 0,
		.sent_us = world->now_us,
		.held = player->match->description.settings.held_kinds >> message.kind & 1 &&
			message.to != TICKRELAY_TO_AUTHORITY &&
			player_info(player).role != TICKRELAY_AUTHORITY,
	};
	for (unsigned i = 0; i < world->player_count; i++) {
		struct player *reader = world->players[i];
		if (message.channel != TICKRELAY_LATEST && !is_refused(tracked) &&
		    player_info(reader).state != TICKRELAY_JOINING && is_for(tracked, reader))
			tracked->owed |= UINT64_C(1)
					 << (oracle_receiver(reader) - message_oracle.receivers);
	}
	if (!player->behaviour.pump_interval_us)
		player->wake_us = world->now_us;
	return status;
}

static struct sent_message *find_sent_message(const struct world *world,
					      const tickrelay_event *event)
{
	uint32_t id;
	CHECK(world, event->data.size >= sizeof id);
	memcpy(&id, event->data.data, sizeof id);
	CHECK(world, id && id <= message_oracle.sent_count);
	struct sent_message *tracked = &message_oracle.sent_messages[id];
	CHECK(world,
	      event->channel == tracked->message.channel && event->kind == tracked->message.kind);
	CHECK(world, event->seat == message_oracle.receivers[tracked->sender].player->seat);
	CHECK(world, event->data.size == tracked->message.data.size);
	CHECK(world, !memcmp(event->data.data, data_of(id, event->data.size), event->data.size));
	return tracked;
}

/* All the sessions of one player. */
static uint64_t receivers_of(const struct player *player)
{
	uint64_t receivers = 0;
	for (unsigned i = 0; i < RECEIVERS_MAX; i++)
		receivers |= (uint64_t)(message_oracle.receivers[i].player == player) << i;
	return receivers;
}

static void judge(struct player *player, struct sent_message *tracked, uint32_t held)
{
	const struct world *world = player->match->world;
	CHECK(world, tracked->held && player_info(player).role == TICKRELAY_AUTHORITY);
	CHECK(world, !(tracked->shown_to & receivers_of(player)));
	tracked->shown_to |= UINT64_C(1) << index_of(player);
	oracle_receiver(player)->shown++;
	if (!oracle_receiver(player)->abstains)
		tickrelay_judge_message(player->client, held, !is_refused(tracked));
}

static void receive(struct player *player, struct sent_message *tracked)
{
	const struct world *world = player->match->world;
	struct receiver *receiver = oracle_receiver(player);
	uint32_t id = (uint32_t)(tracked - message_oracle.sent_messages);
	CHECK(world, is_for(tracked, player) && !is_refused(tracked) &&
			     (!tracked->held || tracked->shown_to));
	CHECK(world, !(tracked->reached & receivers_of(player)));
	tracked->reached |= UINT64_C(1) << index_of(player);
	tracked->arrived_us = world->now_us;
	receiver->received++;
	if (tracked->message.channel == TICKRELAY_UNORDERED)
		return;
	uint32_t *newest = tracked->message.channel == TICKRELAY_ORDERED
				   ? &receiver->ordered_from[tracked->sender]
				   : &receiver->latest_from[tracked->sender][tracked->message.kind];
	CHECK(world, id > *newest);
	*newest = id;
}

static void on_event(struct player *player, const tickrelay_event *event)
{
	struct receiver *receiver = oracle_receiver(player);
	if (event->type == TICKRELAY_EVENT_MESSAGES_LOST) {
		receiver->losses++;
		receiver->lost_us = player->match->world->now_us;
	} else if (event->type == TICKRELAY_EVENT_MESSAGE && event->held) {
		judge(player, find_sent_message(player->match->world, event), event->held);
	} else if (event->type == TICKRELAY_EVENT_MESSAGE) {
		receive(player, find_sent_message(player->match->world, event));
	}
}

void oracle_watch(struct player *player)
{
	player->on_event = on_event;
}

static bool is_excused(unsigned index, const struct sent_message *tracked)
{
	const struct receiver *receiver = &message_oracle.receivers[index];
	return index_of(receiver->player) != index || receiver->player->closed ||
	       receiver->player->evicted || receiver->lost_us >= tracked->sent_us;
}

bool oracle_is_settled(void)
{
	for (const struct sent_message *tracked = oracle_last();
	     tracked > message_oracle.sent_messages; tracked--)
		for (uint64_t left = tracked->owed & ~tracked->reached; left; left &= left - 1)
			if (!is_excused(tracked->sender, tracked) &&
			    !is_excused((unsigned)__builtin_ctzll(left), tracked))
				return false;
	return true;
}

#include "tests/sim/messages/oracle.h"

struct mail_register mail_register;

void register_reset(void)
{
	mail_register.post_count = 0;
	memset(mail_register.pens, 0, sizeof mail_register.pens);
}

static unsigned index_of(const struct player *player)
{
	const struct world *world = player->match->world;
	CHECK(world, player->session - world->sessions < PENS_MAX);
	return (unsigned)(player->session - world->sessions);
}

struct pen *pen_of(struct player *player)
{
	struct pen *pen = &mail_register.pens[index_of(player)];
	pen->player = player;
	return pen;
}

static const uint8_t *data_of(uint32_t id, size_t size)
{
	static uint8_t data[TICKRELAY_MESSAGE_MAX + 2 * sizeof(uint64_t)];
	for (size_t offset = 0; offset < size; offset += sizeof(uint64_t))
		memcpy(data + offset, &(uint64_t){mix((uint64_t)id << 32 | offset)},
		       sizeof(uint64_t));
	return memcpy(data, &id, sizeof id);
}

static bool is_refused(const struct post *post)
{
	return post->held && (post - mail_register.posts) % 3 == 0;
}

static bool is_for(const struct post *post, const struct player *reader)
{
	tickrelay_role role = player_info(reader).role;
	if (role == TICKRELAY_SPECTATOR && reader->match->description.settings.spectator_delay_ms)
		return false;
	if (post->message.to == TICKRELAY_TO_SEATS)
		return reader->seat == post->seat;
	return reader != mail_register.pens[post->sender].player &&
	       (post->message.to == TICKRELAY_TO_EVERYONE || role == TICKRELAY_AUTHORITY);
}

tickrelay_status register_send(struct player *player, tickrelay_message message)
{
	struct world *world = player->match->world;
	uint32_t id = mail_register.post_count + 1;
	CHECK(world, id < POSTS_MAX && message.kind < KINDS);
	message.size = sizeof message;
	message.data.data = data_of(id, message.data.size);
	tickrelay_status status = tickrelay_send_message(player->client, &message);
	if (status)
		return status;
	struct post *post = &mail_register.posts[mail_register.post_count = id];
	*post = (struct post){
		.message = message,
		.sender = (uint8_t)(pen_of(player) - mail_register.pens),
		.seat = message.seat_count ? message.seats[0] : 0,
		.sent_us = world->now_us,
		.held = player->match->description.settings.held_kinds >> message.kind & 1 &&
			message.to != TICKRELAY_TO_AUTHORITY &&
			player_info(player).role != TICKRELAY_AUTHORITY,
	};
	for (unsigned i = 0; i < world->player_count; i++) {
		struct player *reader = world->players[i];
		if (message.channel != TICKRELAY_LATEST && !is_refused(post) &&
		    player_info(reader).state != TICKRELAY_JOINING && is_for(post, reader))
			post->owed |= UINT64_C(1) << (pen_of(reader) - mail_register.pens);
	}
	if (!player->behaviour.pump_interval_us)
		player->wake_us = world->now_us;
	return status;
}

static struct post *find_post(const struct world *world, const tickrelay_event *event)
{
	uint32_t id;
	CHECK(world, event->data.size >= sizeof id);
	memcpy(&id, event->data.data, sizeof id);
	CHECK(world, id && id <= mail_register.post_count);
	struct post *post = &mail_register.posts[id];
	CHECK(world, event->channel == post->message.channel && event->kind == post->message.kind);
	CHECK(world, event->seat == mail_register.pens[post->sender].player->seat);
	CHECK(world, event->data.size == post->message.data.size);
	CHECK(world, !memcmp(event->data.data, data_of(id, event->data.size), event->data.size));
	return post;
}

/* All the sessions of one player. */
static uint64_t pens_of(const struct player *player)
{
	uint64_t pens = 0;
	for (unsigned i = 0; i < PENS_MAX; i++)
		pens |= (uint64_t)(mail_register.pens[i].player == player) << i;
	return pens;
}

static void judge(struct player *player, struct post *post, uint32_t held)
{
	const struct world *world = player->match->world;
	CHECK(world, post->held && player_info(player).role == TICKRELAY_AUTHORITY);
	CHECK(world, !(post->shown_to & pens_of(player)));
	post->shown_to |= UINT64_C(1) << index_of(player);
	pen_of(player)->shown++;
	if (!pen_of(player)->abstains)
		tickrelay_judge_message(player->client, held, !is_refused(post));
}

static void receive(struct player *player, struct post *post)
{
	const struct world *world = player->match->world;
	struct pen *pen = pen_of(player);
	uint32_t id = (uint32_t)(post - mail_register.posts);
	CHECK(world, is_for(post, player) && !is_refused(post) && (!post->held || post->shown_to));
	CHECK(world, !(post->reached & pens_of(player)));
	post->reached |= UINT64_C(1) << index_of(player);
	post->arrived_us = world->now_us;
	pen->received++;
	if (post->message.channel == TICKRELAY_UNORDERED)
		return;
	uint32_t *newest = post->message.channel == TICKRELAY_ORDERED
				   ? &pen->ordered_from[post->sender]
				   : &pen->latest_from[post->sender][post->message.kind];
	CHECK(world, id > *newest);
	*newest = id;
}

static void on_event(struct player *player, const tickrelay_event *event)
{
	struct pen *pen = pen_of(player);
	if (event->type == TICKRELAY_EVENT_MESSAGES_LOST) {
		pen->losses++;
		pen->lost_us = player->match->world->now_us;
	} else if (event->type == TICKRELAY_EVENT_MESSAGE && event->held) {
		judge(player, find_post(player->match->world, event), event->held);
	} else if (event->type == TICKRELAY_EVENT_MESSAGE) {
		receive(player, find_post(player->match->world, event));
	}
}

void register_watch(struct player *player)
{
	player->on_event = on_event;
}

static bool is_excused(unsigned index, const struct post *post)
{
	const struct pen *pen = &mail_register.pens[index];
	return index_of(pen->player) != index || pen->player->closed || pen->player->put_out ||
	       pen->lost_us >= post->sent_us;
}

bool register_is_settled(void)
{
	for (const struct post *post = register_last(); post > mail_register.posts; post--)
		for (uint64_t left = post->owed & ~post->reached; left; left &= left - 1)
			if (!is_excused(post->sender, post) &&
			    !is_excused((unsigned)__builtin_ctzll(left), post))
				return false;
	return true;
}

/* What a script can do. The first number is the player, except where a verb says otherwise. */
#include "tests/fuzz/match/match.h"

enum { BURST_MAX = 64, SPAWNS_MAX = 320, GARBLES_MAX = 256, WAIT_MS_MAX = 4096 };

static uint64_t duration_of(uint32_t ms)
{
	return (uint64_t)(ms % WAIT_MS_MAX) * US_PER_MS;
}

/* Each byte tells the size, so that whoever gets it can check it. */
static tickrelay_bytes payload(size_t size)
{
	static uint8_t bytes[TICKRELAY_MESSAGE_MAX];
	return (tickrelay_bytes){memset(bytes, (uint8_t)size, size), size};
}

/* milliseconds */
static void wait(struct player *player, const struct step *step)
{
	match_wait(player->match, duration_of(step->numbers[0]));
}

/* seconds for which nothing runs */
static void skip(struct player *player, const struct step *step)
{
	player->match->disturbed = true;
	player->match->now_us += (uint64_t)(step->numbers[0] % 1024) * US_PER_S;
}

/* player, whether it resumes */
static void join(struct player *player, const struct step *step)
{
	player_join(player, step->numbers[1] & 1);
}

static void roam(struct player *player, const struct step *step)
{
	(void)step;
	player->match->disturbed = true;
	player->address.port++;
}

/* player, milliseconds */
static void cut(struct player *player, const struct step *step)
{
	player->match->disturbed = true;
	player->cut_until_us = player->match->now_us + duration_of(step->numbers[1]);
}

/* player, 0 to kick it, 1 to pause, 2 to resume, 3 to close, 4 to describe the room */
static void command(struct player *player, const struct step *step)
{
	player->match->disturbed = true;
	control_command(player->match->owner, IPC_KICK + step->numbers[1] % 5, player->seat);
}

/* whether the owner lives on, unaware that it is replaced */
static void crash(struct player *player, const struct step *step)
{
	struct node *owner = player->match->owner;
	control_fail_over(player->match);
	if (!(step->numbers[0] & 1)) {
		node_stop(owner);
		node_boot(owner);
	}
}

/* whether players must supply the history */
static void drain(struct player *player, const struct step *step)
{
	control_drain(player->match, !(step->numbers[0] & 1));
}

/* player, size, how many more, frames ahead */
static void input(struct player *player, const struct step *step)
{
	tickrelay_bytes data = payload(step->numbers[1] % (TICKRELAY_INPUT_MAX + 1));
	for (unsigned i = 0; player->client && i <= step->numbers[2] % BURST_MAX; i++)
		if (step->numbers[3])
			tickrelay_send_input_at(player->client,
						player->next_frame + step->numbers[3] - 1 + i,
						data.data, data.size);
		else
			tickrelay_send_input(player->client, data.data, data.size);
}

/* player, size, how many more, channel, audience, kind, seat */
static void message(struct player *player, const struct step *step)
{
	const uint32_t *numbers = step->numbers;
	const uint16_t seats[] = {BYSTANDER, (uint16_t)numbers[6]};
	tickrelay_message message = {
		.size = sizeof message,
		.data = payload(numbers[1] % (TICKRELAY_MESSAGE_MAX + 1)),
		.channel = numbers[3] % (TICKRELAY_LATEST + 1),
		.to = numbers[4] % (TICKRELAY_TO_NEARBY + 1),
		.kind = (uint8_t)numbers[5],
		.at_once = numbers[5] & 1,
		.seats = seats,
		.seat_count = 2,
	};
	player->sent_message = true;
	for (unsigned i = 0; player->client && i <= numbers[2] % BURST_MAX; i++)
		tickrelay_send_message(player->client, &message);
}

/* player, seat, size */
static void report(struct player *player, const struct step *step)
{
	tickrelay_bytes text = payload(step->numbers[2] % (TICKRELAY_RESULT_MAX + 1));
	if (player->client)
		tickrelay_report_player(player->client, (uint16_t)step->numbers[1], text.data,
					text.size);
}

static void ready(struct player *player, const struct step *step)
{
	(void)step;
	if (player->client)
		tickrelay_ready(player->client);
}

static void desync(struct player *player, const struct step *step)
{
	(void)step;
	player->state += 1 + player->seat;
}

static void reload(struct player *player, const struct step *step)
{
	(void)step;
	player->knows_next_frame = false;
	player->came_late = true;
	if (player->client)
		tickrelay_reload(player->client);
}

static void leave(struct player *player, const struct step *step)
{
	(void)step;
	player->match->disturbed = true;
	if (player->client)
		tickrelay_leave(player->client);
}

/* An entity is named by the second and third numbers: its first owner, and its own. */
static uint32_t entity_of(const struct step *step)
{
	return TICKRELAY_ENTITY_ID(step->numbers[1] % PLAYER_COUNT, step->numbers[2]);
}

static uint16_t owner_of(uint32_t number)
{
	return number % 8 == 7 ? TICKRELAY_OWNER_HOST : number % 8;
}

/* player, entity, owner, flags, how many more */
static void spawn(struct player *player, const struct step *step)
{
	for (unsigned i = 0; player->client && i <= step->numbers[5] % SPAWNS_MAX; i++)
		tickrelay_spawn(player->client, entity_of(step) + i, owner_of(step->numbers[3]),
				step->numbers[4] % 4);
}

/* player, entity */
static void despawn(struct player *player, const struct step *step)
{
	if (player->client)
		tickrelay_remove(player->client, entity_of(step));
}

/* player, entity, owner */
static void give(struct player *player, const struct step *step)
{
	if (player->client)
		tickrelay_give(player->client, entity_of(step), owner_of(step->numbers[3]));
}

/* player, entity, x, y */
static void move(struct player *player, const struct step *step)
{
	const float position[] = {(float)step->numbers[3], (float)step->numbers[4]};
	player->edited = true;
	if (player->client)
		tickrelay_set(player->client, entity_of(step), POSITION, position, sizeof position);
}

/* player, entity, property, values */
static void set(struct player *player, const struct step *step)
{
	uint8_t buffer[sizeof step->numbers];
	struct bytes value = step_values(step, 4, buffer);
	player->edited = true;
	if (player->client)
		tickrelay_set(player->client, entity_of(step),
			      (int)(step->numbers[3] % PROPERTY_COUNT), value.data, value.size);
}

/* As `forge`, but it alters the next genuine datagram in flight. */
static void tamper(struct player *player, const struct step *step)
{
	player->tampering = step;
}

/* player, seed, how many of its next datagrams are altered at random */
static void garble(struct player *player, const struct step *step)
{
	player->garble_random = step->numbers[1];
	player->garbles_left = step->numbers[2] % GARBLES_MAX;
}

const struct verb VERBS[] = {
	{"state", .option = WITH_STATE},
	{"encryption", .option = WITH_ENCRYPTION},
	{"standby", .option = WITH_STANDBY},
	{"authority", .option = WITH_AUTHORITY},
	{"host", .option = WITH_HOST},
	{"snapshots", .option = WITH_SNAPSHOTS},
	{"waiting", .option = WITH_WAITING},
	{"drops", .option = WITH_DROPS},
	{"delays", .option = WITH_DELAYS},
	{"scarcity", .option = WITH_SCARCITY},
	{"wait", wait, .numbers = 1},
	{"skip", skip, .numbers = 1},
	{"join", join, .numbers = 2},
	{"roam", roam, .numbers = 1},
	{"cut", cut, .numbers = 2},
	{"command", command, .numbers = 2},
	{"crash", crash, .numbers = 1},
	{"drain", drain, .numbers = 1},
	{"input", input, .numbers = 4},
	{"message", message, .numbers = 7},
	{"report", report, .numbers = 3},
	{"desync", desync, .numbers = 1},
	{"reload", reload, .numbers = 1},
	{"leave", leave, .numbers = 1},
	{"spawn", spawn, .numbers = 6},
	{"despawn", despawn, .numbers = 3},
	{"give", give, .numbers = 4},
	{"move", move, .numbers = 5},
	{"set", set, .numbers = 5},
	{"forge", forger_forge, .numbers = 8},
	{"previews", .option = WITH_PREVIEWS},
	{"loading", .option = WITH_LOADING},
	{"sessions", .option = WITH_SESSIONS},
	{"ready", ready, .numbers = 1},
	{"tamper", tamper, .numbers = 8},
	{"garble", garble, .numbers = 8},
};

const size_t VERB_COUNT = sizeof VERBS / sizeof *VERBS;

/* A game on the real client. Its state is a digest of every frame so far. */
#include <stdio.h>
#include <stdlib.h>

#include "protocol/numbers.h"
#include "tests/sim/session_game.h"

const struct behaviour REFERENCE_BEHAVIOUR = {.inputs_per_tick = 1, .input_bytes = 16};
const struct behaviour IDLE_BEHAVIOUR = {0};

static struct world *world_of(const struct player *player)
{
	return player->match->world;
}

static bool is_in_state_room(const struct player *player)
{
	return player->match->description.settings.mode == MODE_STATE;
}

uint64_t player_clock(const struct player *player)
{
	int64_t now_us = (int64_t)world_of(player)->now_us;
	return (uint64_t)(now_us + now_us * player->behaviour.drift_ppm / US_PER_S) +
	       player->clock_offset_us;
}

tickrelay_info player_info(const struct player *player)
{
	tickrelay_info info = TICKRELAY_INIT(tickrelay_info);
	tickrelay_get_info(player->client, &info);
	return info;
}

void player_restart(struct player *player, bool keeps_state)
{
	struct world *world = world_of(player);
	tickrelay_options options = TICKRELAY_INIT(tickrelay_options);
	keeps_state &= !player->match->has_sessions;
	options.resume = keeps_state;
	options.manual_ready = player->behaviour.load_us > 0;
	options.tick_events = player->behaviour.takes_ticks;
	options.from_frame = player->next_frame;
	options.from_fingerprint = keeps_state ? player->fingerprint : 0;
	options.playout_ms = player->behaviour.playout_ms;
	options.join_timeout_ms = 60000;
	if (!keeps_state)
		player->state = player->fingerprint = player->next_frame = player->corrupted = 0;
	session_game_free(player->session_game);
	tickrelay_free(player->client);
	CHECK(world, tickrelay_new(&player->client, player->ticket, &options) == TICKRELAY_OK);
	world->sessions[world->session_count].restarted = player->session;
	player->session = &world->sessions[world->session_count++];
	if (player->match->has_sessions)
		session_game_start(player);
	player->ready_at_us = world->now_us + player->behaviour.load_us;
	player->closed = false;
	player->wake_us = world->now_us;
	player_change_address(player);
}

struct player *player_add(struct match *match, uint16_t seat, const struct behaviour *behaviour,
			  const struct impairment *link)
{
	struct world *world = match->world;
	struct player *player = calloc(1, sizeof *player);
	*player = (struct player){
		.match = match,
		.seat = seat,
		.behaviour = *behaviour,
		.up.impairment = *link,
		.down.impairment = *link,
		.address = address_from_ipv4((const uint8_t[]){198, 18, world->player_count >> 8,
							       (uint8_t)world->player_count},
					     1000),
		.clock_offset_us = random_between(&world->random, 0, SECONDS(100000)),
		.input_at_us = world->now_us +
			       random_between(&world->random, 0,
					      US_PER_S / match->description.settings.tick_hz),
	};
	if (is_in_state_room(player)) {
		player->behaviour.inputs_per_tick = 0;
		player->behaviour.reports_hashes = false;
	}
	world->players[world->player_count++] = player;
	match_write_ticket(match, seat, player->ticket);
	player_restart(player, false);
	return player;
}

void player_free(struct player *player)
{
	session_game_free(player->session_game);
	tickrelay_free(player->client);
	path_clear(&player->up);
	path_clear(&player->down);
	free(player);
}

void player_change_address(struct player *player)
{
	player->address.port++;
}

void player_cut_off(struct player *player, uint64_t duration_us)
{
	player->up.down_until_us = player->down.down_until_us =
		world_of(player)->now_us + duration_us;
}

void player_stop_inputs(struct player *player)
{
	player->behaviour.inputs_per_tick = 0;
	if (player->session_game)
		session_game_stop_inputs(player->session_game);
}

void player_leave(struct player *player)
{
	tickrelay_leave(player->client);
	player->wake_us = world_of(player)->now_us;
}

uint64_t player_deadline(const struct player *player)
{
	if (player->closed)
		return NEVER;
	uint64_t due_us = player->wake_us;
	if (!player->behaviour.pump_interval_us)
		due_us = min(due_us, min(player->input_at_us, path_deadline(&player->down)));
	return max(due_us, player->asleep_until_us);
}

static uint8_t *pattern(size_t size, uint64_t start)
{
	uint8_t *bytes = malloc(size + sizeof start);
	for (size_t i = 0; i < size; i++)
		bytes[i] = (uint8_t)((start % 251 + i) % 251);
	return bytes;
}

static size_t snapshot_size(const struct player *player)
{
	return max(player->behaviour.snapshot_bytes, sizeof player->state);
}

static uint8_t *snapshot_of(const struct player *player)
{
	return memcpy(pattern(snapshot_size(player), player->state), &player->state,
		      sizeof player->state);
}

static void load_state(struct player *player, tickrelay_bytes state)
{
	CHECK(world_of(player), state.size == snapshot_size(player));
	memcpy(&player->state, state.data, sizeof player->state);
	uint8_t *expected = snapshot_of(player);
	CHECK(world_of(player), memcmp(expected, state.data, state.size) == 0);
	free(expected);
}

static void load_snapshot(struct player *player, const tickrelay_event *event)
{
	if (is_in_state_room(player))
		CHECK(world_of(player), !event->data.size);
	else
		load_state(player, event->data);

	tickrelay_frame description = event->frame;
	tickrelay_entry entry = TICKRELAY_INIT(tickrelay_entry);
	CHECK(world_of(player),
	      tickrelay_next_entry(&description, &entry) && entry.type == TICKRELAY_ENTRY_START);
	player->next_frame = event->frame.number + 1;
	player->corrupted = false;
	player->snapshots_loaded++;
}

static void react(struct player *player, const tickrelay_entry *entry, uint32_t frame)
{
	uint8_t *bytes = NULL;
	if (entry->type == TICKRELAY_ENTRY_SNAPSHOT_WANTED) {
		bytes = snapshot_of(player);
		tickrelay_offer_snapshot(player->client, frame, bytes, snapshot_size(player));
	} else if (entry->type == TICKRELAY_ENTRY_DESYNC && player->behaviour.log_bytes) {
		bytes = pattern(player->behaviour.log_bytes, 0);
		tickrelay_send_log(player->client, entry->frame, bytes,
				   player->behaviour.log_bytes);
	} else if (entry->type == TICKRELAY_ENTRY_SNAPSHOT_KEPT && player->corrupted &&
		   player->behaviour.reloads_when_odd) {
		tickrelay_reload(player->client);
	} else if (entry->type == TICKRELAY_ENTRY_END) {
		char result[32];
		int size =
			snprintf(result, sizeof result, "%llx", (unsigned long long)player->state);
		tickrelay_report_result(player->client, result, (size_t)size);
		player->saw_end = true;
	}
	free(bytes);
}

static void simulate(struct player *player, tickrelay_frame frame)
{
	struct world *world = world_of(player);
	uint64_t digest = digest_more(0, frame.entries.data, frame.entries.size);
	CHECK(world, frame.number == player->next_frame);
	log_check_frame(player->match, frame.number, digest);
	if (player->observe)
		player->observe(player, frame);
	if (player->last_frame_us)
		player->longest_stall_us =
			max(player->longest_stall_us, world->now_us - player->last_frame_us);
	player->last_frame_us = world->now_us;

	player->next_frame++;
	player->state = mix(player->state + digest);
	if (frame.number && frame.number == player->corrupt_at_frame) {
		player->state += 1 + player->seat;
		player->corrupted = true;
	}
	if (player->behaviour.reports_hashes)
		tickrelay_report_hash(player->client, frame.number, player->state);
	for (tickrelay_entry entry = TICKRELAY_INIT(tickrelay_entry);
	     tickrelay_next_entry(&frame, &entry);)
		react(player, &entry, frame.number);
}

static void take_events(struct player *player)
{
	tickrelay_event event = TICKRELAY_INIT(tickrelay_event);
	while (!player->ignores_events && tickrelay_next_event(player->client, &event)) {
		CHECK(world_of(player), !player->closed);
		if (player->on_event)
			player->on_event(player, &event);
		if (event.type == TICKRELAY_EVENT_FRAME || event.type == TICKRELAY_EVENT_SNAPSHOT)
			player->fingerprint = event.fingerprint;
		if (event.type == TICKRELAY_EVENT_FORKED) {
			player->state = player->fingerprint = player->next_frame = player->saw_end =
				0;
			player->times_forked++;
			player->session->unaccountable = player->session->restarted;
		} else if (event.type == TICKRELAY_EVENT_FRAME) {
			simulate(player, event.frame);
		} else if (event.type == TICKRELAY_EVENT_SNAPSHOT) {
			load_snapshot(player, &event);
		} else if (event.type == TICKRELAY_EVENT_WAITING) {
			player->times_waiting++;
			player->last_waited_for = event.data.size ? event.data.data[0] : UINT8_MAX;
		} else if (event.type == TICKRELAY_EVENT_CLOSED) {
			player->closed = true;
			player->reason = event.reason;
		}
	}
}

static void send_input(struct player *player, const tickrelay_info *info)
{
	struct world *world = world_of(player);
	const struct behaviour *behaviour = &player->behaviour;
	uint32_t frame = info->input_frame + behaviour->input_lead;
	struct input_head head = {(uint16_t)(player->session - world->sessions),
				  behaviour->input_lead ? (uint16_t)(frame + 1) : 0,
				  player->session->sent, world->now_us};
	uint8_t input[INPUT_BYTES_MAX];
	for (size_t i = 0; i < behaviour->input_bytes; i++)
		input[i] = (uint8_t)(head.count + i);
	memcpy(input, &head, sizeof head);

	tickrelay_status status =
		behaviour->input_lead
			? tickrelay_send_input_at(player->client, frame, input,
						  behaviour->input_bytes)
			: tickrelay_send_input(player->client, input, behaviour->input_bytes);
	player->session->sent += status == TICKRELAY_OK;
	player->times_full += status == TICKRELAY_FULL;
}

static void send_inputs(struct player *player)
{
	uint64_t now_us = world_of(player)->now_us;
	uint64_t period_us = US_PER_S / player->match->description.settings.tick_hz;
	if (now_us < player->input_at_us)
		return;
	player->input_at_us = max(player->input_at_us + period_us, now_us);
	if (player->session_game)
		return;
	tickrelay_info info = player_info(player);
	if (info.state != TICKRELAY_JOINING && info.role != TICKRELAY_SPECTATOR)
		player->session->acknowledged = player->session->sent - info.inputs_queued;
	for (unsigned i = 0; player->next_frame && i < player->behaviour.inputs_per_tick; i++)
		send_input(player, &info);
}

static uint64_t waited_us(const struct player *player, const struct packet *packet)
{
	uint64_t age_us = world_of(player)->now_us - max(packet->arrival_us, player->pumped_us);
	return player->behaviour.stamps_arrivals ? min(age_us, MS(100)) : 0;
}

void player_pump(struct player *player)
{
	struct world *world = world_of(player);
	uint64_t clock_us = player_clock(player);
	for (struct packet *packet; (packet = path_receive(&player->down, world->now_us));
	     free(packet))
		/* What came while the app slept, or for an address that it has left, is lost. */
		if (packet->client.port == player->address.port &&
		    packet->arrival_us + MS(100) >= player->asleep_until_us)
			tickrelay_receive(player->client, packet->data, packet->size,
					  clock_us - waited_us(player, packet));
	player->pumped_us = world->now_us;
	if (world->now_us >= player->ready_at_us)
		tickrelay_ready(player->client);
	if (player->session_game)
		session_game_update(player->session_game);
	take_events(player);
	send_inputs(player);
	if (player->act && !player->closed)
		player->act(player);
	if (player->tamper)
		player->tamper(player);

	uint8_t datagram[TICKRELAY_DATAGRAM_MAX];
	tickrelay_address to;
	for (size_t size; (size = tickrelay_transmit(player->client, datagram, &to, clock_us));) {
		player->up.node = to.ip[15];
		if (player->up.node < WORLD_NODES_MAX &&
		    world->now_us >= player->cut_until_us[player->up.node])
			path_send(&player->up, &world->random, world->now_us, player->address,
				  (struct bytes){datagram, size});
	}
	take_events(player);

	uint64_t wait_us =
		min(max(tickrelay_deadline(player->client), clock_us) - clock_us, SECONDS(1));
	player->wake_us = world->now_us + (player->behaviour.pump_interval_us ?: wait_us);
}

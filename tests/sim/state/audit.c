#include "tests/sim/state/audit.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>

#include "rooms/lifecycle/create.h"
#include "rooms/room/engine_state.h"
#include "rooms/state/state_room.h"
#include "tests/sim/state/game.h"

/* The wrapped calls have no other way to it. */
static struct audit *current;

struct audit *audit_of(const struct world *world)
{
	return world->tapped;
}

struct audit *audit_start(struct world *world, const struct room_settings *settings,
			  const struct schema *schema, unsigned players)
{
	struct audit *audit = calloc(1, sizeof *audit);
	audit->schema = *schema;
	audit->settings = *settings;
	if (schema->walls.columns)
		audit->schema.walls.blocked =
			memcpy(audit->walls, schema->walls.blocked,
			       divide_up((uint64_t)schema->walls.columns * schema->walls.rows, 8));
	audit->match = match_create_state(world, settings, schema, players);
	CHECK(world, audit->match && audit->match->description.seats <= MODEL_SEATS_MAX);
	world->tap = wire_check;
	world->tapped = current = audit;
	return audit;
}

void audit_end(struct world *world)
{
	if (!current)
		return;
	for (unsigned i = 0; i < world->player_count; i++)
		game_free(world->players[i]);
	for (unsigned i = 0; i < WORLD_NODES_MAX; i++)
		entity_list_clear(&current->runs[i].model.entities);
	entity_list_clear(&current->handover.entities);
	free(current);
	world->tap = NULL;
	world->tapped = current = NULL;
}

static void copy_model(struct model *to, const struct model *from)
{
	struct entity_list entities = to->entities;
	entity_list_copy(&entities, &from->entities);
	*to = *from;
	to->entities = entities;
}

static void begin_run(struct model *model, const struct room *room)
{
	if (state_room_era(room) != room->run.epoch) {
		copy_model(model, &current->handover);
		for_each_entity(entity, &model->entities)
		{
			entity->min_reach = 0;
			entity->changed_us = current->match->world->now_us;
		}
		for (unsigned seat = 0; seat < MODEL_SEATS_MAX; seat++) {
			model->seats[seat].min_reach = 0;
			model->seats[seat].max_reach = INFINITY;
		}
		return;
	}
	entity_list_clear(&model->entities);
	*model = (struct model){
		.schema = &current->schema,
		.settings = &current->settings,
		.republish_until_us = room->run.epoch > 1 ? room->run_began_us + REPUBLISH_US : 0,
		.era = room->run.epoch,
		.host = state_room_host(room) ? state_room_host(room)->number : NO_HOST,
		.awaits_host = room->run.epoch > 1,
	};
}

static struct model *model_of(const struct room *room)
{
	struct world *world = current->match->world;
	const struct node *node = world->nodes;
	while (node->engine != room->engine)
		node++;
	struct audited_run *run = &current->runs[node->index];
	struct model *model = &run->model;
	if (run->boot_id != node->boot_id || run->epoch != room->run.epoch ||
	    run->began_us != room->run_began_us)
		begin_run(model, room);
	run->boot_id = node->boot_id;
	run->epoch = room->run.epoch;
	run->began_us = room->run_began_us;

	const struct seat *host = state_room_host(room);
	uint16_t host_seat = host ? host->number : NO_HOST;
	model->term += host_seat != model->host;
	model->awaits_host &=
		host && host_seat == model->host && !seat_detail(room, host)->cookie_us;
	model->host = host_seat;
	model->now_us = world->now_us;
	for_each_seat (seat, room) {
		model->seats[seat->number].held = seat_is_held(seat);
		model->seats[seat->number].role = seat_detail(room, seat)->role;
		if (!model->seats[seat->number].back_us && room->state == ROOM_RUNNING &&
		    seat_is_reachable(seat))
			model->seats[seat->number].back_us = world->now_us;
		model->seats[seat->number].given_since_crash =
			model->era > 1 && seat_detail(room, seat)->generation > (model->era - 1)
											<< 16;
	}
	return model;
}

struct model *audit_model_on(const struct node *node)
{
	const uint8_t *instance = current->match->description.identity.instance;
	const struct room *room = node->engine ? room_find(node->engine, instance) : NULL;
	return room && room->state_room ? model_of(room) : NULL;
}

struct model *audit_model(const struct match *match)
{
	struct model *model = audit_model_on(match->owner);
	CHECK(match->world, model);
	return model;
}

static void check_expected(const struct model *model, const struct edit *edit, bool refused)
{
	enum expectation expected = oracle_expect(model, edit);
	current->expectations[expected]++;
	if (expected != (refused ? MUST_APPLY : MUST_REFUSE))
		return;
	fprintf(stderr, "edit %u with mask %#x from seat %u (role %u; the host is %u) was %s\n",
		edit->kind, edit->mask, edit->seat, model->seats[edit->seat].role, model->host,
		refused ? "refused" : "applied");
	test_entity_print(model->schema, "before", edit->before);
	test_entity_print(model->schema, "after", &edit->after);
	world_fail(current->match->world, __FILE__, __LINE__, "the relay rules as the model does");
}

#define WRAP(function) __typeof__(function) __real_##function, __wrap_##function
WRAP(state_room_take_edit);
WRAP(state_room_note_departure);
WRAP(state_room_poll);
WRAP(state_room_save);

bool __wrap_state_room_take_edit(struct room *room, struct seat *seat, struct part *item)
{
	const struct core_counters *counters = &current->match->world->counters;
	uint64_t refused_before = counters->edits_refused;
	struct model *model = model_of(room);
	struct edit edit = model_read_edit(model, seat->number, *item);
	if (!__real_state_room_take_edit(room, seat, item))
		return false;
	bool refused = counters->edits_refused != refused_before;
	check_expected(model, &edit, refused);
	if (edit.kind == EDIT_SPAWN &&
	    edit.after.id == TICKRELAY_ENTITY_ID(seat->number, COUNTER_NUMBER))
		current->counter_refused[seat->number] = refused;
	current->takes[refused] += edit.kind == EDIT_TAKE;
	if (!refused)
		model_apply(model, &edit);
	return true;
}

/* What was written before a change is flushed first, to be judged by the model of its time. */
uint64_t __wrap_state_room_poll(struct room *room)
{
	tx_flush(room->engine);
	model_of(room);
	return __real_state_room_poll(room);
}

void __wrap_state_room_note_departure(struct room *room, struct seat *seat)
{
	tx_flush(room->engine);
	model_note_departure(model_of(room), seat->number);
	__real_state_room_note_departure(room, seat);
}

void __wrap_state_room_save(const struct room *room, struct writer *body, bool handover)
{
	if (handover)
		copy_model(&current->handover, model_of(room));
	__real_state_room_save(room, body, handover);
}

static bool view_agrees(const struct model *model, struct player *player, bool explain)
{
	struct entity_list expected = {0};
	for_each_entity(entity, &model->entities) if (model_sees(model, player->seat, entity))
	{
		struct test_entity view = model_view(model, player->seat, entity);
		entity_list_add(&expected, &view);
	}
	bool agrees = game_holds(player, &expected, explain ? "model" : NULL);
	entity_list_clear(&expected);
	return agrees;
}

static bool is_at_rest(const struct model *model, struct player *player, bool explain)
{
	tickrelay_info info = player_info(player);
	const struct game *game = game_of(player);
	bool at_rest = info.state == TICKRELAY_LIVE && !info.inputs_queued && game->synced &&
		       info.host == model_named_host(model) && game->host == info.host &&
		       info.epoch == match_room(player->match)->run.epoch;
	if (!at_rest && explain)
		fprintf(stderr, "seat %u is not at rest: synced %d, takes %u for host %u\n",
			player->seat, game->synced, game->host, model->host);
	return at_rest;
}

bool audit_views_agree(const struct match *match, bool explain)
{
	const struct world *world = match->world;
	const struct model *model = audit_model_on(match->owner);
	for (unsigned i = 0; model && i < world->player_count; i++) {
		struct player *player = world->players[i];
		if (!player->closed && !player->evicted &&
		    !(is_at_rest(model, player, explain) && view_agrees(model, player, explain)))
			return false;
	}
	return model != NULL;
}

void audit_await_agreement(const struct match *match, uint64_t limit_us)
{
	struct world *world = match->world;
	uint64_t end_us = world->now_us + limit_us;
	/* A client's edits join its queue only with its next tick. */
	world_run(world, 2 * (uint64_t)US_PER_S / current->settings.tick_hz);
	while (world->now_us < end_us && !audit_views_agree(match, false))
		world_run(world, MS(20));
	CHECK(world, audit_views_agree(match, true));
	for (unsigned i = 0; i < world->player_count; i++)
		game_check_mirror(world->players[i]);
}

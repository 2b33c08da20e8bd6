/* A scene's tick, and its seats' comings and goings. */
#include "rooms/state/guards.h"
#include "rooms/state/host.h"
#include "rooms/state/send_order.h"
#include "rooms/state/updates.h"

enum {
	/* A tick is served in slices of about 100 µs, so that a large room delays no other. */
	SLICE_SIGHTINGS = 4096,
	SIGHTINGS_PER_SEAT = 32,
	/* Avatars change cells slowly, and an old route costs only cache misses. */
	ROUTE_TICKS = 8,
	/* The host sees and moves the whole world, on a player's link. */
	HOST_SHARES = 4,
	UNBOUNDED_BYTES = 1 << 28,
};

uint32_t scene_era(const struct room *room)
{
	return room->scene->era;
}

static uint64_t allowance(const struct room *room, const struct seat *seat, uint32_t bytes_per_s)
{
	unsigned parties = seat_parties(room, seat);
	return parties & PARTY_AUTHORITY
		       ? UNBOUNDED_BYTES
		       : (uint64_t)bytes_per_s * (parties & PARTY_HOST ? HOST_SHARES : 1);
}

static void top_up(int32_t *credit, uint64_t bytes, uint64_t limit)
{
	int64_t sum = *credit + (int64_t)bytes;
	*credit = (int32_t)(sum < (int64_t)limit ? sum : (int64_t)limit);
}

/* Edits may come a second's worth at once, as after an outage. Updates never leave so. */
static void renew_credit(const struct room *room, const struct seat *seat)
{
	struct member *member = member_of(room, seat);
	uint64_t edits = allowance(room, seat, room->settings.input_bytes_per_s);
	uint64_t updates = allowance(room, seat, room->settings.view_bytes_per_s) / room->tick_hz;
	top_up(&member->edit_credit, edits / room->tick_hz, edits);
	top_up(&member->view.credit, updates, updates);
}

static void send_schema(struct room *room, struct seat *seat)
{
	uint8_t buffer[PARTS_BYTES_MAX];
	struct writer outline = writer_of(buffer, sizeof buffer);
	schema_write_outline(&outline, &room->scene->schema);
	struct writer parts = notice_begin(room);
	write_part(&parts, PART_SCHEMA, buffer, writer_size(&outline));
	notice_send(room, seat, &parts);
}

/* Returns the work that it took, in sightings. */
static unsigned serve_seat(struct room *room, struct seat *seat, const struct view *next)
{
	if (seat->state == SEAT_FREE)
		return 0;
	guards_flush_reports(room, seat);
	if (!seat_is_reachable(seat))
		return 1;
	struct member *member = member_of(room, seat);
	const struct view *view = &member->view;
	if (member->republish_until_us == NEVER && room->state == ROOM_RUNNING)
		member->republish_until_us = room->engine->now_us + REPUBLISH_US;
	renew_credit(room, seat);
	if (!view->has_schema) {
		send_schema(room, seat);
	} else if (room->state != ROOM_WAITING) {
		struct watcher watcher = watcher_of(room, seat);
		view_scan(room, &watcher);
		updates_send(room, &watcher, next);
	}
	return SIGHTINGS_PER_SEAT + view->count;
}

static void prefetch_member(const struct room *room, unsigned seat)
{
	prefetch_lines(&room->details[seat].role, 1);
	prefetch_lines(&room->scene->members[seat], offsetof(struct member, view.versions));
}

void scene_expect(const struct room *room, const struct seat *seat)
{
	prefetch_member(room, seat->number);
	entity_prefetch(room->scene, avatar_of(seat->number));
}

static unsigned seat_ahead(const struct room *room, unsigned stops)
{
	return room->scene->route[min(room->scene->next_stop + stops, room->seat_count - 1)].seat;
}

/* A large room outgrows the cache. Avatars are fetched before the row above them sees them. */
static void prefetch_ahead(const struct room *room)
{
	const struct scene *scene = room->scene;
	unsigned beyond_next_row = 3 * room->seat_count / (2 * scene->side);
	entity_prefetch(scene, avatar_of(seat_ahead(room, beyond_next_row)));
	prefetch_lines(&room->seats[seat_ahead(room, 2)], sizeof(struct seat));
	prefetch_member(room, seat_ahead(room, 2));
	view_prefetch(&scene->members[seat_ahead(room, 1)].view);
}

/* A tick that comes before the last was served goes on from there, so that no seat starves. */
static void begin_tick(struct room *room)
{
	struct scene *scene = room->scene;
	if (!scene->seats_left && scene->tick % ROUTE_TICKS == 0)
		route_plan(room);
	scene->tick++;
	scene->last_tick_version = scene->tick_version;
	scene->tick_version = ++scene->version;
	scene->seats_left = room->seat_count;
}

uint64_t scene_serve(struct room *room, bool ticked)
{
	struct scene *scene = room->scene;
	if (room->frozen || room->state >= ROOM_CLOSED)
		return NEVER;
	if (ticked)
		begin_tick(room);
	for (unsigned work = 0; scene->seats_left && work < SLICE_SIGHTINGS; scene->seats_left--) {
		prefetch_ahead(room);
		work += serve_seat(room, &room->seats[seat_ahead(room, 0)],
				   &scene->members[seat_ahead(room, 1)].view);
		scene->next_stop = (scene->next_stop + 1) % room->seat_count;
	}
	return scene->seats_left ? room->engine->now_us : NEVER;
}

void scene_note_connection(struct room *room, struct seat *seat)
{
	struct member *member = member_of(room, seat);
	view_reset(room, seat->number);
	note_role(room, seat);
	seat->in_scene = true;
	if (seat == scene_host(room))
		room->scene->host.awaited = false;
	/* Not on a rejoin, which would be a way round the budget. */
	if (!member->welcomed)
		member->edit_credit =
			(int32_t)allowance(room, seat, room->settings.input_bytes_per_s);
	member->welcomed = true;
}

void scene_note_departure(struct room *room, struct seat *seat)
{
	struct member *member = member_of(room, seat);
	member->violations.quiet_until_us = 0;
	guards_flush_reports(room, seat);
	if (room->state >= ROOM_CLOSING)
		return;
	while (member->first_owned != NO_SLOT) {
		struct entity *entity = &room->scene->entities[member->first_owned];
		if (entity->flags & ENTITY_OUTLIVES)
			entity_give(room, entity, OWNER_HOST);
		else
			entity_remove(room, entity);
	}
	host_note_departure(room, seat);
	view_reset(room, seat->number);
	bit_clear(room->scene->overseers, seat->number);
	member->avatar.state = AVATAR_UNSPAWNED;
	member->republish_until_us = 0;
	member->hosted = 0;
	member->welcomed = false;
}

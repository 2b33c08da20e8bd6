#include "rooms/state/interest.h"

/* Beside the link's own timeout: a client answers only with its tick's datagram. */
enum { ANSWER_TICKS = 2, ANSWER_US = 100 * US_PER_MS };

/* The oldest STATE parts in flight, whose fate is now known. */
struct landing {
	unsigned count;
	uint64_t all, lost;
};

struct watcher watcher_of(const struct room *room, const struct seat *seat)
{
	unsigned parties = seat_parties(room, seat);
	return (struct watcher){
		.seat = &room->seats[seat->number],
		.parties = parties,
		.sees_all = parties != PARTY_EVERYONE || seat->flags & SEAT_SPECTATING ||
			    room->scene->schema.cell_size == 0,
		.avatar = entity_find(room->scene, avatar_of(seat->number)),
	};
}

static void return_sightings(struct room *room, struct view *view)
{
	if (view->capacity > room->scene->reserved_each)
		engine_return(room->engine, view->sightings,
			      view->capacity * sizeof *view->sightings);
}

void view_reset(struct room *room, unsigned seat)
{
	struct scene *scene = room->scene;
	struct view *view = &scene->members[seat].view;
	return_sightings(room, view);
	*view = (struct view){.sightings = scene->reserved + (size_t)seat * scene->reserved_each,
			      .capacity = scene->reserved_each,
			      .scanned_tick = scene->tick,
			      .first_serial = 1};
}

static void start_over(struct sighting *sighting)
{
	sighting->known = sighting->sent = sighting->flight = 0;
}

void view_restart(struct view *view)
{
	struct sighting *kept = view->sightings;
	for (uint32_t i = 0; i < view->count; i++) {
		struct sighting *each = &view->sightings[i];
		start_over(each);
		each->initial = true;
		if (each->fault)
			*kept++ = *each;
	}
	view->count = (uint32_t)(kept - view->sightings);
	view->number += view->announced;
	view->announced = view->gathered = view->heard = view->synced = false;
	view->outdated = view->in_flight;
}

static bool grow(struct room *room, struct view *view)
{
	uint32_t capacity = (uint32_t)min(2 * (uint64_t)view->capacity, room->scene->sightings_max);
	struct sighting *sightings =
		capacity > view->capacity
			? engine_borrow(room->engine, capacity * sizeof *sightings)
			: NULL;
	if (!sightings)
		return false;
	memcpy(sightings, view->sightings, view->count * sizeof *sightings);
	return_sightings(room, view);
	view->sightings = sightings;
	view->capacity = capacity;
	return true;
}

static struct sighting *add_sighting(struct room *room, struct view *view, uint32_t id,
				     uint16_t slot)
{
	if (view->count == view->capacity && !grow(room, view))
		return NULL;
	struct sighting *sighting = &view->sightings[view->count++];
	*sighting = (struct sighting){.id = id, .slot = slot, .initial = !view->gathered};
	return sighting;
}

/* A view has an id that is just spawned only if it has lately had that id without an entity. */
static bool may_have_ghost(struct scene *scene, const struct view *view, uint32_t id)
{
	return (int32_t)(*ghost_tick_of(scene, id) - view->scanned_tick) >= 0;
}

unsigned view_correct(struct room *room, struct seat *seat, uint32_t id, enum fault fault,
		      uint8_t property)
{
	struct view *view = &member_of(room, seat)->view;
	unsigned steps = 0, end = fault || may_have_ghost(room->scene, view, id) ? view->count : 0;
	while (steps < end && view->sightings[steps].id != id)
		steps++;
	struct sighting *sighting =
		steps < end ? &view->sightings[steps] : add_sighting(room, view, id, 0);
	if (!sighting) {
		view_restart(view);
		return steps;
	}
	start_over(sighting);
	/* A spawn that is no longer pending at the view's first STATE is stale to the client. */
	sighting->initial |= !view->heard;
	if (fault) {
		note_ghost(room->scene, id);
		sighting->fault = fault;
		sighting->faulty_property = property;
	}
	return steps;
}

void scene_take_held(struct room *room, struct seat *seat, struct reader *body)
{
	struct view *view = &member_of(room, seat)->view;
	int newest = distance16(read_u16(body), view->first_serial);
	uint64_t taken = read_u64(body);
	view->has_schema |= !body->failed;
	if (body->failed || newest < 0 || newest >= view->in_flight)
		return;
	view->heard |= newest >= view->outdated;
	view->answered = (uint8_t)max(view->answered, (unsigned)newest + 1);
	for (int age = 0; age <= newest; age++)
		view->arrived |= (taken >> age & 1) << (newest - age);
}

uint16_t view_note_sent(struct room *room, struct view *view)
{
	uint16_t serial = (uint16_t)(view->first_serial + view->in_flight++);
	view->versions[serial % STATE_WINDOW] = room->scene->version;
	view->sent_ms[serial % STATE_WINDOW] = (uint16_t)room->engine->now_ms;
	view->announced = true;
	return serial;
}

static struct landing next_landing(const struct room *room, const struct seat *seat,
				   const struct view *view)
{
	uint64_t timeout_us =
		link_timeout_us(&seat->link) + (uint64_t)ANSWER_TICKS * room->period_us + ANSWER_US;
	unsigned count = view->answered;
	for (; count < view->in_flight; count++) {
		uint16_t sent_ms = view->sent_ms[(view->first_serial + count) % STATE_WINDOW];
		if ((uint16_t)(room->engine->now_ms - sent_ms) < timeout_us / US_PER_MS)
			break;
	}
	uint64_t all = count < STATE_WINDOW ? (UINT64_C(1) << count) - 1 : UINT64_MAX;
	return (struct landing){count, all, all & ~view->arrived};
}

static inline uint64_t after_landing(uint64_t flight, const struct landing *landing)
{
	return landing->count < STATE_WINDOW ? flight >> landing->count : 0;
}

/* Updates build on those before them, so a loss sends the sighting back to what is known. */
static inline void land(const struct view *view, struct sighting *sighting,
			const struct landing *landing)
{
	uint64_t landed = sighting->flight & landing->all;
	sighting->flight = after_landing(sighting->flight, landing);
	if (__builtin_expect(landed & landing->lost, 0)) {
		sighting->sent = sighting->known;
		sighting->flight = 0;
	} else if (landed) {
		unsigned newest = 63 - (unsigned)__builtin_clzll(landed);
		sighting->known = view->versions[(view->first_serial + newest) % STATE_WINDOW];
		sighting->fault = FAULT_NONE;
	}
}

/* An id that was removed and spawned again may have another slot. */
static inline struct entity *entity_of(const struct scene *scene, struct sighting *sighting)
{
	struct entity *entity = &scene->entities[sighting->slot];
	if (__builtin_expect(entity->id != sighting->id, 0) &&
	    (entity = entity_find(scene, sighting->id)))
		sighting->slot = slot_of(scene, entity);
	return entity;
}

/* False once the seat knows that the entity has gone. */
static inline bool look_again(struct scene *scene, const struct watcher *watcher,
			      struct sighting *sighting)
{
	struct entity *entity = entity_of(scene, sighting);
	/* A malformed edit's FAULT may bear the id 0, as free slots do. */
	bool leaving = !entity || !entity->id || !watcher_sees(watcher, entity);
	if (leaving != sighting->leaving) {
		start_over(sighting);
		sighting->leaving = leaving;
	}
	if (!entity || !entity->id)
		note_ghost(scene, sighting->id);
	if (!leaving)
		entity->listed = scene->scan;
	return !leaving || !sighting->known;
}

/* These return false if there was no memory for a sighting. */
static inline bool notice(struct room *room, struct view *view, uint16_t slot)
{
	struct entity *entity = &room->scene->entities[slot];
	if (entity->listed == room->scene->scan || !entity->id)
		return true;
	entity->listed = room->scene->scan;
	return add_sighting(room, view, entity->id, slot);
}

static bool notice_list(struct room *room, struct view *view, enum list list, uint16_t first)
{
	for_each_slot (slot, room->scene, list, first)
		if (!notice(room, view, slot))
			return false;
	return true;
}

static bool notice_neighbours(struct room *room, struct view *view, const struct entity *avatar)
{
	struct neighbourhood cells = neighbourhood_of(room->scene, avatar);
	for (unsigned i = 0; i < cells.count; i++)
		if (!notice_list(room, view, BY_CELL, cells.firsts[i]))
			return false;
	return true;
}

static bool notice_newcomers(struct room *room, const struct watcher *watcher)
{
	const struct scene *scene = room->scene;
	struct member *member = member_of(room, watcher->seat);
	struct view *view = &member->view;
	if (!watcher->sees_all)
		return notice_list(room, view, BY_OWNER, member->first_owned) &&
		       notice_neighbours(room, view, watcher->avatar);
	for (uint16_t slot = 0; slot < scene->slot_end; slot++)
		if (!notice(room, view, slot))
			return false;
	return true;
}

static bool is_synced(const struct view *view)
{
	for (const struct sighting *each = view->sightings; each < view->sightings + view->count;
	     each++)
		if (each->initial && !each->known && !each->leaving)
			return false;
	return view->gathered && view->heard;
}

/* When the count wraps, no entity may still bear a number that is about to be used again. */
static void begin_scan(struct scene *scene)
{
	if (++scene->scan)
		return;
	scene->scan = 1;
	for (uint16_t slot = 0; slot < scene->slot_end; slot++)
		scene->entities[slot].listed = 0;
}

void view_prefetch(const struct view *view)
{
	unsigned oldest = view->first_serial % STATE_WINDOW;
	prefetch_lines(&view->versions[oldest], 1);
	prefetch_lines(&view->versions[(oldest + view->in_flight) % STATE_WINDOW], 1);
	prefetch_lines(&view->sent_ms[oldest], 1);
}

void view_scan(struct room *room, const struct watcher *watcher)
{
	struct scene *scene = room->scene;
	struct view *view = &member_of(room, watcher->seat)->view;
	struct landing landing = next_landing(room, watcher->seat, view);
	begin_scan(scene);
	view->scanned_tick = scene->tick;
	for (struct sighting *each = view->sightings; each < view->sightings + view->count;) {
		land(view, each, &landing);
		if (look_again(scene, watcher, each))
			each++;
		else
			*each = view->sightings[--view->count];
	}
	view->first_serial += landing.count;
	view->in_flight -= landing.count;
	view->outdated -= min(view->outdated, landing.count);
	view->answered = 0;
	view->arrived = after_landing(view->arrived, &landing);

	if (notice_newcomers(room, watcher))
		view->gathered = true;
	else
		room->engine->counters->updates_deferred++;
	view->synced = view->synced || is_synced(view);
}

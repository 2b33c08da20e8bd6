#include "rooms/state/updates.h"

#include "rooms/room/generations.h"
#include "rooms/state/entities.h"

enum {
	ID_BYTES = sizeof(uint32_t),
	ENTER_HEAD_BYTES = ID_BYTES + sizeof(uint16_t) + 1,
	LEAVE_BYTES = ID_BYTES + 1,
	FAULT_BYTES = ID_BYTES + 2,
	STATE_BYTES_MAX = PARTS_BYTES_MAX - 3,
	RANKS = 256,
	/* With no grid, distances are measured in this fraction of the map. */
	IMAGINED_CELLS = 8,
};

/* One seat's turn. */
struct turn {
	struct room *room;
	struct scene *scene;
	const struct watcher *watcher;
	struct view *view;
	struct due *due_end;
	size_t due_bytes;
	unsigned copies; /* of each datagram */
	struct writer state;
	uint8_t buffer[STATE_BYTES_MAX];
};

static inline uint8_t *shared_change(const struct scene *scene, const struct entity *entity)
{
	return scene->encodings + (size_t)slot_of(scene, entity) * scene->encoding_bytes;
}

static size_t change_bytes(const struct scene *scene, const struct entity *entity,
			   uint32_t properties)
{
	return ID_BYTES + entity_values_bytes(scene, entity, properties);
}

static void write_change(const struct scene *scene, const struct entity *entity,
			 uint32_t properties, struct writer *writer)
{
	write_part_head(writer, UPDATE_CHANGE, change_bytes(scene, entity, properties));
	write_u32(writer, entity->id);
	entity_values_write(scene, entity, properties, writer);
}

/* Done by the first of a cell's watchers to be served. The others only copy it. */
static void encode_for_all(const struct scene *scene, struct entity *entity)
{
	struct writer writer = writer_of(shared_change(scene, entity), scene->encoding_bytes);
	entity->recent = entity_changes_since(scene, entity, scene->last_tick_version);
	write_change(scene, entity, entity->recent & scene->readable[PARTY_EVERYONE], &writer);
	entity->encoded = scene->version;
	entity->encoded_size = (uint16_t)writer_size(&writer);
}

static inline uint32_t readable(const struct turn *turn, const struct entity *entity)
{
	const struct watcher *watcher = turn->watcher;
	return turn->scene
		->readable[with_ownership(watcher->parties, watcher->seat->number, entity->owner)];
}

/* Only those who write values again after a crash need to know. */
static bool has_new_owner(const struct turn *turn, const struct entity *entity)
{
	const struct room *room = turn->room;
	return turn->scene->era > 1 && turn->watcher->parties & (PARTY_HOST | PARTY_AUTHORITY) &&
	       entity->owner < room->seat_count &&
	       !seat_predates(room, &room->seats[entity->owner], turn->scene->era);
}

static size_t enter_bytes(const struct turn *turn, const struct entity *entity, uint32_t properties)
{
	return ENTER_HEAD_BYTES + entity_values_bytes(turn->scene, entity, properties) +
	       has_new_owner(turn, entity);
}

/* False if none of the changes is for this seat to see. */
static inline bool plan_change(const struct turn *turn, struct entity *entity, uint64_t sent,
			       struct due *due)
{
	const struct scene *scene = turn->scene;
	bool in_step = sent >= scene->last_tick_version;
	if (in_step && entity->encoded < max(entity->changed, scene->tick_version))
		encode_for_all(scene, entity);
	due->kind = UPDATE_CHANGE;
	due->properties = readable(turn, entity) &
			  (in_step ? entity->recent : entity_changes_since(scene, entity, sent));
	due->shared = in_step && !(due->properties & ~scene->readable[PARTY_EVERYONE]);
	due->size = due->shared
			    ? entity->encoded_size
			    : (uint16_t)part_bytes(change_bytes(scene, entity, due->properties));
	return due->properties;
}

static inline bool plan(const struct turn *turn, struct sighting *sighting, struct due *due)
{
	const struct scene *scene = turn->scene;
	struct entity *entity = &scene->entities[sighting->slot];
	size_t size;
	if (sighting->leaving) {
		if (sighting->sent)
			return false;
		*due = (struct due){.kind = UPDATE_LEAVE};
		size = LEAVE_BYTES;
	} else if (sighting->sent < entity->reshaped) {
		*due = (struct due){.kind = UPDATE_ENTER,
				    .properties = readable(turn, entity) &
						  entity_changes_since(scene, entity, 0)};
		size = enter_bytes(turn, entity, due->properties);
	} else if (sighting->sent < entity->changed &&
		   plan_change(turn, entity, sighting->sent, due)) {
		return true;
	} else {
		sighting->sent = scene->version;
		return false;
	}
	due->size = (uint16_t)(part_bytes(size) + (sighting->fault ? part_bytes(FAULT_BYTES) : 0));
	return true;
}

/* The prefetches are spread over the loop, since a burst of them stalls. */
static void plan_all(struct turn *turn, const struct view *next)
{
	const struct view *view = turn->view;
	struct due *due = turn->scene->due;
	size_t bytes = 0;
	for (uint32_t index = 0; index < view->count; index++) {
		if (index < next->count)
			prefetch_lines(&next->sightings[index], 1);
		if (!plan(turn, &view->sightings[index], due))
			continue;
		due->sighting = (uint16_t)index;
		bytes += due++->size;
	}
	turn->due_end = due;
	turn->due_bytes = bytes;
}

static float distance_scale(const struct schema *schema)
{
	if (schema->position == NO_PROPERTY)
		return 0;
	const struct property *position = &schema->properties[schema->position];
	double cell = schema->cell_size > 0 ? schema->cell_size
					    : (position->max - position->min) / IMAGINED_CELLS;
	return cell > 0 ? (float)(1 / cell) : 0;
}

/* Ticks waited over distance, on a logarithmic scale: the far wait longer, but not for ever. */
static inline uint8_t rank_of(const struct turn *turn, const struct sighting *sighting, float scale)
{
	const struct entity *avatar = turn->watcher->avatar;
	const struct entity *entity = &turn->scene->entities[sighting->slot];
	float waited = (float)sighting->waited + 1, remoteness = 0.25F;
	if (avatar && !sighting->leaving && !sighting->fault && !(entity->flags & ENTITY_GLOBAL)) {
		float across = (entity->x - avatar->x) * scale,
		      down = (entity->y - avatar->y) * scale;
		remoteness += across * across + down * down;
	}
	float urgency = waited * waited / remoteness;
	uint32_t bits;
	memcpy(&bits, &urgency, sizeof bits);
	/* A float's top bits are its logarithm. These are four steps to a doubling, from 2^-20. */
	uint32_t steps = bits >> 21, lowest = (127 - 20) * 4;
	return (uint8_t)min(max(steps, lowest) - lowest, RANKS - 1);
}

static void defer(struct turn *turn, const struct due *due)
{
	struct sighting *sighting = &turn->view->sightings[due->sighting];
	sighting->waited += sighting->waited < UINT16_MAX;
	turn->room->engine->counters->updates_deferred++;
}

/* The last one that is kept may overdraw the budget, so that a large one gets its turn too. */
static void keep_the_most_urgent(struct turn *turn, int64_t budget)
{
	uint32_t bytes[RANKS] = {0};
	float scale = distance_scale(&turn->scene->schema);
	struct due *kept = turn->scene->due;
	for (struct due *due = kept; due < turn->due_end; due++) {
		due->rank = rank_of(turn, &turn->view->sightings[due->sighting], scale);
		bytes[due->rank] += due->size;
	}
	unsigned cut = RANKS - 1;
	for (; cut && bytes[cut] <= budget; cut--)
		budget -= bytes[cut];
	for (const struct due *due = kept; due < turn->due_end; due++) {
		if (due->rank < cut || (due->rank == cut && budget <= 0)) {
			defer(turn, due);
			continue;
		}
		budget -= due->rank == cut ? due->size : 0;
		*kept++ = *due;
	}
	turn->due_end = kept;
}

static void write_whole(struct turn *turn, const struct sighting *sighting, const struct due *due)
{
	const struct entity *entity = &turn->scene->entities[sighting->slot];
	struct writer *state = &turn->state;
	if (sighting->fault) {
		write_part_head(state, UPDATE_FAULT, FAULT_BYTES);
		write_u32(state, sighting->id);
		write_u8(state, sighting->fault);
		write_u8(state, sighting->faulty_property);
	}
	if (due->kind == UPDATE_LEAVE) {
		write_part_head(state, UPDATE_LEAVE, LEAVE_BYTES);
		write_u32(state, sighting->id);
		write_u8(state, entity->id != sighting->id);
		return;
	}
	write_part_head(state, UPDATE_ENTER, enter_bytes(turn, entity, due->properties));
	entity_describe(turn->scene, entity, due->properties, state);
	if (has_new_owner(turn, entity))
		write_u8(state, ENTER_NEW_OWNER);
}

static inline void write_update(struct turn *turn, const struct due *due)
{
	struct sighting *sighting = &turn->view->sightings[due->sighting];
	const struct entity *entity = &turn->scene->entities[sighting->slot];
	if (due->shared)
		write_bytes(&turn->state, shared_change(turn->scene, entity), due->size);
	else if (due->kind == UPDATE_CHANGE)
		write_change(turn->scene, entity, due->properties, &turn->state);
	else
		write_whole(turn, sighting, due);
	sighting->sent = turn->scene->version;
	sighting->flight |= UINT64_C(1) << turn->view->in_flight;
	sighting->waited = 0;
}

/* Sends as many as fit one datagram, and returns the first that did not. */
static const struct due *send_state(struct turn *turn, const struct due *first)
{
	struct view *view = turn->view;
	const struct due *due = first;
	turn->state = writer_of(turn->buffer, sizeof turn->buffer);
	turn->state.at += sizeof(struct state_head);
	for (; due < turn->due_end && due->size <= writer_left(&turn->state); due++)
		write_update(turn, due);
	view->credit -=
		(int32_t)(turn->copies * (writer_size(&turn->state) - sizeof(struct state_head)));
	turn->room->engine->counters->updates += (uint64_t)(due - first);

	struct state_head head = {.tick = turn->scene->tick,
				  .serial = view_note_sent(turn->room, view),
				  .host = turn->scene->host.awaited ? NO_HOST
								    : turn->scene->host.seat,
				  .term = turn->scene->host.term,
				  .view = view->number,
				  .flags = view->synced ? STATE_SYNCED : 0};
	memcpy(turn->buffer, &head, sizeof head);
	for (unsigned copy = 0; copy < turn->copies; copy++) {
		struct writer parts = notice_begin(turn->room);
		write_part(&parts, PART_STATE, turn->buffer, writer_size(&turn->state));
		notice_send(turn->room, turn->watcher->seat, &parts);
	}
	return due;
}

/* The game stands still until a new host has all the state, and a loss would cost a round trip. */
static bool is_worth_doubling(const struct turn *turn, int64_t budget)
{
	return !turn->view->synced && turn->watcher->parties & PARTY_HOST &&
	       link_is_lossy(&turn->watcher->seat->link) && 2 * (int64_t)turn->due_bytes <= budget;
}

void updates_send(struct room *room, const struct watcher *watcher, const struct view *next)
{
	struct turn turn;
	struct view *view = turn.view = &member_of(room, watcher->seat)->view;
	turn.room = room;
	turn.scene = room->scene;
	turn.watcher = watcher;
	if (view->in_flight == STATE_WINDOW) {
		struct writer heartbeat = notice_begin(room);
		notice_send(room, watcher->seat, &heartbeat);
		return;
	}
	plan_all(&turn, next);
	int64_t window = (int64_t)(STATE_WINDOW - view->in_flight) * ENTITY_BYTES_MAX;
	int64_t budget = view->credit < window ? view->credit : window;
	if ((int64_t)turn.due_bytes > budget)
		keep_the_most_urgent(&turn, budget);
	turn.copies = is_worth_doubling(&turn, budget) ? 2 : 1;

	const struct due *rest = send_state(&turn, turn.scene->due);
	while (rest < turn.due_end && view->in_flight < STATE_WINDOW)
		rest = send_state(&turn, rest);
	for (; rest < turn.due_end; rest++)
		defer(&turn, rest);
}

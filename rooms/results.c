#include "rooms/results.h"

#include "rooms/core.h"

struct result {
	bool reported;
	uint16_t size;
	uint8_t data[RESULT_BYTES_MAX];
};

static size_t table_bytes(const struct room *room)
{
	return room_actor_capacity(room) * sizeof(struct result);
}

static struct result *result_of(const struct room *room, const struct seat *seat)
{
	return room->results && !(seat->flags & SEAT_SPECTATING) ? &room->results[seat->number]
								 : NULL;
}

bool results_keep(struct room *room, const struct seat *seat, struct bytes result)
{
	if (!room->results &&
	    !(room->results = engine_borrow_zeroed(room->engine, table_bytes(room))))
		return false;
	struct result *kept = result_of(room, seat);
	if (kept && result.size <= RESULT_BYTES_MAX) {
		kept->reported = true;
		kept->size = (uint16_t)result.size;
		memcpy(kept->data, result.data, result.size);
	}
	return true;
}

bool results_find(const struct room *room, const struct seat *seat, struct bytes *result)
{
	const struct result *kept = result_of(room, seat);
	bool reported = kept && kept->reported;
	*result = reported ? (struct bytes){kept->data, kept->size} : (struct bytes){0};
	return reported;
}

void results_forget(struct room *room, const struct seat *seat)
{
	struct result *kept = result_of(room, seat);
	if (kept)
		kept->reported = false;
}

void results_free(struct room *room)
{
	engine_return(room->engine, room->results, table_bytes(room));
}

#include "rooms/migration/pending_joins.h"

#include "rooms/room/engine_state.h"

enum { PENDING_JOINS_BYTES = PENDING_JOINS_MAX * sizeof(struct pending_join) };

static_assert((size_t)PENDING_JOINS_BYTES <= LOG_PAGE_BYTES, "a takeover's JOINs take one page");

void pending_joins_add(struct pending_joins *pending, const struct join_request *request)
{
	struct engine *engine = request->engine;
	/* These only save time, so they leave memory for the uploads that a takeover needs. */
	if (!pending->joins && engine->free_scratch.free > engine->free_scratch.count / 2)
		pending->joins = scratch_alloc(engine, PENDING_JOINS_BYTES);
	if (!pending->joins)
		return;
	unsigned index = 0;
	while (index < pending->count &&
	       pending->joins[index].handshake.join.pass.seat != request->handshake.join.pass.seat)
		index++;
	if (index == PENDING_JOINS_MAX)
		return;
	pending->joins[index] =
		(struct pending_join){request->handshake, *request->from, engine->now_us};
	pending->count += index == pending->count;
}

bool pending_joins_get(struct engine *engine, const struct pending_joins *pending, unsigned index,
		       struct join_request *request)
{
	assert(index < pending->count);
	const struct pending_join *join = &pending->joins[index];
	*request = (struct join_request){
		.engine = engine, .from = &join->from, .handshake = join->handshake};
	return engine->now_us - join->heard_us < PENDING_JOIN_LIFE_US;
}

void pending_joins_replay(struct engine *engine, const struct pending_joins *pending,
			  join_handler *handle)
{
	struct join_request request;
	uint8_t datagram[HANDSHAKE_BYTES_MAX];
	for (unsigned i = 0; i < pending->count; i++) {
		if (!pending_joins_get(engine, pending, i, &request))
			continue;
		size_t size = join_write(datagram, &request.handshake);
		handle(engine, &(struct inbound){datagram, size, *request.from});
	}
}

void pending_joins_free(struct engine *engine, struct pending_joins *pending)
{
	scratch_free(engine, pending->joins, PENDING_JOINS_BYTES);
	*pending = (struct pending_joins){0};
}

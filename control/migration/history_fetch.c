#include "control/migration/history_fetch.h"

#include <event2/buffer.h>
#include <stdlib.h>

#include "common/log.h"
#include "common/socket_name.h"
#include "control/base/memory.h"
#include "control/migration/history_protocol.h"
#include "control/replay/history.h"

enum {
	CHECK_MS = 50,
	SILENCE_MS = 4000,
	IDLE_MS = 30000,
	RETRY_MS = 5000,
	/* Rooms that are frozen come first, so while they keep coming, fetches get one slot. */
	ARRIVALS_OVER_MS = 250,
	/* A former owner takes a moment to store its last records. Later, players are asked. */
	NOT_YET_MS_MAX = 10000,
};

struct history_fetch {
	struct history_fetcher *fetcher;
	struct local_room *room;
	unsigned tried; /* a bit for each former owner that has given all it has */
	unsigned owner; /* the index of the one that `source` is */
	struct history_source *source;
	uint64_t offset, refused_since_ms;
	struct fetch_list *list; /* that it waits in, if any */
	TAILQ_ENTRY(history_fetch) link;
};

/* A fetch keeps its slot from its first request to its last write. */
struct fetch_slot {
	struct history_fetch *fetch;
	bool awaits_reply;
};

/* Another node, and the connection to it. */
struct history_source {
	struct history_fetcher *fetcher;
	config_name node;
	struct bufferevent *stream;
	struct fetch_slot slots[HISTORY_REQUESTS_MAX];
	struct fetch_list queued, deferred;
	uint64_t active_ms, retry_ms;
	bool warned;
	LIST_ENTRY(history_source) link;
};

static void move_to(struct history_fetch *fetch, struct fetch_list *list)
{
	if (fetch->list)
		TAILQ_REMOVE(fetch->list, fetch, link);
	fetch->list = list;
	if (list)
		TAILQ_INSERT_TAIL(list, fetch, link);
}

static struct fetch_slot *slot_of(const struct history_fetch *fetch)
{
	for (unsigned i = 0; fetch && fetch->source && i < HISTORY_REQUESTS_MAX; i++)
		if (fetch->source->slots[i].fetch == fetch)
			return &fetch->source->slots[i];
	return NULL;
}

static void leave_slot(struct history_fetch *fetch)
{
	struct fetch_slot *slot = slot_of(fetch);
	if (slot)
		slot->fetch = NULL;
}

static void park(struct history_fetch *fetch)
{
	leave_slot(fetch);
	fetch->source = NULL;
	move_to(fetch, &fetch->fetcher->parked);
	if (fetch->room->replay.recorder)
		history_end_wait(fetch->room);
}

static void disconnect(struct history_source *source)
{
	bufferevent_free(source->stream);
	source->stream = NULL;
	for (struct fetch_slot *slot = source->slots; slot < source->slots + HISTORY_REQUESTS_MAX;
	     slot++) {
		if (slot->fetch)
			park(slot->fetch);
		slot->awaits_reply = false;
	}
	while (!TAILQ_EMPTY(&source->queued))
		park(TAILQ_FIRST(&source->queued));
	while (!TAILQ_EMPTY(&source->deferred))
		park(TAILQ_FIRST(&source->deferred));
}

static void give_up(struct history_source *source, const char *cause)
{
	if (!source->warned)
		log_warning(
			"cannot fetch history from node %s: %s; players upload what they have. If "
			"that node is up, see that this one can reach its [node] peer_listen",
			source->node, cause);
	source->warned = true;
	source->retry_ms = monotonic_ms() + RETRY_MS;
	disconnect(source);
}

static void send_request(struct history_source *source, const struct local_room *room,
			 uint32_t epoch, struct history_request request)
{
	request.created_unix_ms = room->identity.created_unix_ms;
	request.epoch = epoch;
	memcpy(request.instance, room->identity.instance, INSTANCE_BYTES);
	memcpy(request.room, room->identity.name, NAME_BYTES_MAX);
	bufferevent_write(source->stream, &request, sizeof request);
	source->active_ms = monotonic_ms();
}

static void ask_for_chunk(struct history_source *source, struct fetch_slot *slot)
{
	const struct local_room *room = slot->fetch->room;
	slot->awaits_reply = true;
	send_request(source, room, room->directory.former_owners[slot->fetch->owner].epoch,
		     (struct history_request){
			     .offset = slot->fetch->offset,
			     .verb = history_is_replay(room) ? HISTORY_READ_REPLAY : HISTORY_READ,
			     .tag = (uint32_t)(slot - source->slots),
		     });
}

static void fill_slots(struct history_source *source)
{
	bool rooms_arrive = monotonic_ms() - source->fetcher->arrived_ms < ARRIVALS_OVER_MS;
	unsigned slot_count = rooms_arrive ? 1 : HISTORY_REQUESTS_MAX;
	for (struct fetch_slot *slot = source->slots; slot < source->slots + slot_count; slot++) {
		if (slot->fetch || slot->awaits_reply ||
		    !(slot->fetch = TAILQ_FIRST(&source->queued)))
			continue;
		move_to(slot->fetch, NULL);
		if (slot->fetch->room->replay.recorder)
			ask_for_chunk(source, slot);
		else
			park(slot->fetch);
	}
}

static struct history_source *connected_to(struct history_fetcher *fetcher, const char *node);

static void release(struct history_fetch *fetch, unsigned owner)
{
	const struct former_owner *former = &fetch->room->directory.former_owners[owner];
	struct history_source *source = connected_to(fetch->fetcher, former->node);
	if (source && !(fetch->tried >> owner & 1))
		send_request(source, fetch->room, former->epoch,
			     (struct history_request){.verb = HISTORY_RELEASE});
	fetch->tried |= 1U << owner;
}

void history_fetch_cancel(struct local_room *room)
{
	struct history_fetch *fetch = room->fetch;
	if (!fetch)
		return;
	if (room->directory.former_owner_count)
		release(fetch, room->directory.former_owner_count - 1);
	leave_slot(fetch);
	move_to(fetch, NULL);
	free(fetch);
	room->fetch = NULL;
}

static void choose_source(struct history_fetch *fetch)
{
	struct local_room *room = fetch->room;
	bool lacks_start = room->replay.recorder && !history_is_whole(room), may_have_more = false;
	for (unsigned owner = room->directory.former_owner_count; lacks_start && owner--;) {
		if (fetch->tried >> owner & 1)
			continue;
		may_have_more = true;
		fetch->source =
			connected_to(fetch->fetcher, room->directory.former_owners[owner].node);
		if (fetch->source) {
			fetch->owner = owner;
			fetch->offset = fetch->refused_since_ms = 0;
			move_to(fetch, &fetch->source->queued);
			fill_slots(fetch->source);
			return;
		}
	}
	park(fetch);
	if (!may_have_more)
		history_fetch_cancel(room);
}

static void on_merged(void *context, struct local_room *room, int error)
{
	struct history_fetch *fetch = room->fetch;
	struct history_source *source = fetch ? fetch->source : NULL;
	(void)context;
	if (!fetch || fetch->list)
		return;
	if (error)
		park(fetch);
	if (source && !error) {
		leave_slot(fetch);
		release(fetch, fetch->owner);
	}
	if (!error)
		choose_source(fetch);
	if (source)
		fill_slots(source);
}

static void on_chunk_written(void *context, struct local_room *room, int error)
{
	struct fetch_slot *slot = slot_of(room->fetch);
	(void)context;
	if (!slot || slot->awaits_reply)
		return;
	if (error)
		on_merged(NULL, room, error);
	else if (slot->fetch->offset % HISTORY_CHUNK_BYTES)
		history_merge(room, true, on_merged, NULL);
	else
		ask_for_chunk(slot->fetch->source, slot);
}

static void take_reply(struct history_fetch *fetch, enum history_status status, struct bytes chunk)
{
	uint64_t now_ms = monotonic_ms();
	struct local_room *room = fetch->room;
	if (status == HISTORY_NOT_YET && !fetch->refused_since_ms)
		fetch->refused_since_ms = now_ms;
	if (!room->replay.recorder ||
	    (status == HISTORY_NOT_YET && now_ms - fetch->refused_since_ms > NOT_YET_MS_MAX)) {
		park(fetch);
	} else if (status == HISTORY_NOT_YET) {
		leave_slot(fetch);
		move_to(fetch, &fetch->source->deferred);
	} else if (chunk.size) {
		history_add_fetched(room, fetch->offset, chunk, on_chunk_written, NULL);
		fetch->offset += chunk.size;
	} else {
		history_merge(room, fetch->offset > 0, on_merged, NULL);
	}
}

static void on_readable(struct bufferevent *stream, void *context)
{
	struct history_source *source = context;
	struct evbuffer *input = bufferevent_get_input(stream);
	struct history_reply reply;
	source->active_ms = monotonic_ms();
	source->warned = false;
	while (evbuffer_copyout(input, &reply, sizeof reply) == sizeof reply) {
		if (reply.tag >= HISTORY_REQUESTS_MAX || !source->slots[reply.tag].awaits_reply ||
		    reply.size > HISTORY_CHUNK_BYTES) {
			give_up(source, "its reply is malformed");
			return;
		}
		size_t size = sizeof reply + reply.size;
		if (evbuffer_get_length(input) < size)
			break;
		struct fetch_slot *slot = &source->slots[reply.tag];
		const uint8_t *whole = must(evbuffer_pullup(input, (ev_ssize_t)size));
		slot->awaits_reply = false;
		if (slot->fetch)
			take_reply(slot->fetch, reply.status,
				   (struct bytes){whole + sizeof reply, reply.size});
		evbuffer_drain(input, size);
	}
	fill_slots(source);
}

static bool awaits_replies(const struct history_source *source)
{
	for (unsigned i = 0; i < HISTORY_REQUESTS_MAX; i++)
		if (source->slots[i].awaits_reply)
			return true;
	return false;
}

static void on_event(struct bufferevent *stream, short what, void *source)
{
	if (what & BEV_EVENT_CONNECTED)
		return;
	if (awaits_replies(source))
		give_up(source, peer_tls_failure(stream));
	else
		disconnect(source);
}

static struct history_source *source_named(struct history_fetcher *fetcher, const char *node)
{
	struct history_source *source = LIST_FIRST(&fetcher->sources);
	while (source && strcmp(source->node, node) != 0)
		source = LIST_NEXT(source, link);
	if (source)
		return source;
	source = allocate_zeroed(sizeof *source);
	source->fetcher = fetcher;
	format_into(source->node, sizeof source->node, "%s", node);
	TAILQ_INIT(&source->queued);
	TAILQ_INIT(&source->deferred);
	LIST_INSERT_HEAD(&fetcher->sources, source, link);
	return source;
}

/* NULL if the node is away, or has just failed. */
static struct history_source *connected_to(struct history_fetcher *fetcher, const char *node)
{
	struct history_source *source = source_named(fetcher, node);
	union socket_name name;
	if (source->stream)
		return source;
	if (monotonic_ms() < source->retry_ms ||
	    evutil_parse_sockaddr_port(text_at(peers_find(fetcher->peers, node), "peer_address"),
				       &name.any, &(int){sizeof name}) != 0)
		return NULL;
	struct address address = socket_name_to_address(&name);
	source->stream = peer_tls_connect(fetcher->tls, &address);
	source->active_ms = monotonic_ms();
	bufferevent_setcb(source->stream, on_readable, NULL, on_event, source);
	bufferevent_enable(source->stream, EV_READ);
	return source;
}

void history_fetch_begin(struct history_fetcher *fetcher, struct local_room *room)
{
	if (room->fetch_began || room->epoch == 1 || !room->replay.recorder)
		return;
	room->fetch_began = true;
	fetcher->arrived_ms = monotonic_ms();
	room->fetch = allocate_zeroed(sizeof *room->fetch);
	*room->fetch = (struct history_fetch){fetcher, .room = room};
	/* An earlier control may have left blocks from the players. */
	history_merge(room, false, on_merged, NULL);
}

void history_fetch_expedite(struct local_room *room)
{
	struct history_fetch *fetch = room->fetch;
	if (!fetch || !fetch->source || fetch->list != &fetch->source->queued)
		return;
	TAILQ_REMOVE(fetch->list, fetch, link);
	TAILQ_INSERT_HEAD(fetch->list, fetch, link);
}

static void check_sources(void *context)
{
	struct history_fetcher *fetcher = context;
	for (struct history_source *source = LIST_FIRST(&fetcher->sources); source;
	     source = LIST_NEXT(source, link)) {
		uint64_t silent_ms = monotonic_ms() - source->active_ms;
		if (!source->stream)
			continue;
		if (silent_ms > SILENCE_MS && awaits_replies(source))
			give_up(source, "no answer");
		else if (silent_ms > IDLE_MS)
			disconnect(source);
		while (!TAILQ_EMPTY(&source->deferred))
			move_to(TAILQ_FIRST(&source->deferred), &source->queued);
		fill_slots(source);
	}
}

static void retry_parked(void *context)
{
	struct history_fetcher *fetcher = context;
	struct history_fetch *last = TAILQ_LAST(&fetcher->parked, fetch_list);
	for (bool more = last; more;) {
		more = TAILQ_FIRST(&fetcher->parked) != last;
		choose_source(TAILQ_FIRST(&fetcher->parked));
	}
}

void history_fetcher_start(struct history_fetcher *fetcher)
{
	TAILQ_INIT(&fetcher->parked);
	timer_repeat(fetcher->loop, CHECK_MS, check_sources, fetcher);
	timer_repeat(fetcher->loop, RETRY_MS, retry_parked, fetcher);
}

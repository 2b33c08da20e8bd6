#include "control/http/room_pages.h"

#include <event2/keyvalq_struct.h>
#include <inttypes.h>

#include "common/text.h"
#include "control/api/room_details.h"
#include "control/base/memory.h"
#include "control/base/names.h"
#include "control/http/reply.h"
#include "control/rooms/commands.h"

enum { ROOMS_PAGE_MAX = 1000 };

/* `match` is folded. */
static bool matches(const struct local_room *room, const char *match)
{
	char *name = *match ? name_fold(room->identity.name) : NULL;
	bool is_match = !*match || (name && strstr(name, match));
	free(name);
	return is_match;
}

static unsigned count_matching(const struct room_table *rooms, const char *match)
{
	unsigned count = 0;
	if (!*match)
		return rooms->open_count;
	for (const struct local_room *room = LIST_FIRST(&rooms->all); room;
	     room = LIST_NEXT(room, link))
		count += matches(room, match) &&
			 rooms_find_named(rooms, room->identity.name) == room;
	return count;
}

/*
 * Returns the name that the next page comes after, or NULL if this one is the last. Each room is
 * written and freed in turn: a tree for the page would be scattered over a busy node's whole heap.
 */
static const char *write_page(struct evhttp_request *request, const struct mirror *mirror,
			      const char *after, const char *match, uint32_t limit)
{
	uint32_t count = 0;
	for (const struct local_room *room = rooms_find_after(&mirror->rooms, after); room;
	     room = rooms_find_after(&mirror->rooms, room->identity.name)) {
		if (!matches(room, match))
			continue;
		if (count == limit)
			return after;
		reply_add_json(request, count++ ? "," : "", room_summary_json(mirror, room));
		after = room->identity.name;
	}
	return NULL;
}

static void serve_list(const struct mirror *mirror, struct evhttp_request *request,
		       const struct evkeyvalq *query)
{
	const char *limit_text = evhttp_find_header(query, "limit");
	const char *after = evhttp_find_header(query, "after");
	uint32_t limit = ROOMS_PAGE_MAX;
	struct error error;

	if (limit_text && !text_to_number(&limit, limit_text, 1, ROOMS_PAGE_MAX, &error)) {
		fail(&error, "limit: %s", error.text);
		reply_refusal(request, HTTP_BADREQUEST, "invalid_request", error.text);
		return;
	}
	char *match = name_fold(evhttp_find_header(query, "match") ?: "");
	if (!match) {
		reply_refusal(request, HTTP_BADREQUEST, "invalid_request", "match: is not UTF-8");
		return;
	}
	struct evbuffer *body = evhttp_request_get_output_buffer(request);
	evbuffer_add_printf(body, "{\"total\":%u,\"matching\":%u,\"rooms\":[",
			    mirror->rooms.open_count, count_matching(&mirror->rooms, match));
	const char *next = write_page(request, mirror, after ? after : "", match, limit);
	reply_add_json(request, "],\"next\":", next ? json_string(next) : json_null());
	evbuffer_add_printf(body, ",\"unix_ms\":%" PRIu64 "}\n", unix_ms());
	free(match);
	reply_send(request, HTTP_OK, JSON_CONTENT_TYPE);
}

/* libevent keeps a request until it is answered, even if its client has gone. */
struct page_request {
	const struct mirror *mirror;
	struct evhttp_request *request;
};

static void refuse_room(struct evhttp_request *request, bool missing)
{
	if (missing)
		reply_refusal(request, HTTP_NOTFOUND, "not_found",
			      "this node has no open room of that name; /rooms lists them");
	else
		reply_refusal(request, HTTP_SERVUNAVAIL, "unavailable",
			      "the dataplane does not answer");
}

static void on_described(void *context, const struct ipc_answer *answer)
{
	struct page_request *pending = context;
	if (answer->report)
		reply_json(pending->request, HTTP_OK, room_details_json(pending->mirror, answer));
	else
		refuse_room(pending->request, answer->error == ENGINE_NO_SUCH_ROOM);
	free(pending);
}

static void serve_room(const struct mirror *mirror, struct evhttp_request *request,
		       const char *name)
{
	const struct local_room *room = rooms_find_named(&mirror->rooms, name);
	if (!room) {
		refuse_room(request, mirror->complete);
		return;
	}
	struct page_request *pending = allocate_zeroed(sizeof *pending);
	*pending = (struct page_request){mirror, request};
	room_ask(mirror, room, IPC_DESCRIBE, on_described, pending);
}

/* ?name= is for browsers, which can't put a room named ".." in a path. */
static void serve_query(const struct mirror *mirror, struct evhttp_request *request)
{
	const char *text = evhttp_uri_get_query(evhttp_request_get_evhttp_uri(request));
	struct evkeyvalq query;
	bool parsed = evhttp_parse_query_str(text ? text : "", &query) == 0;
	const char *name = evhttp_find_header(&query, "name");

	if (!parsed)
		reply_refusal(request, HTTP_BADREQUEST, "invalid_request",
			      "use /rooms?match=TEXT&after=NAME&limit=N");
	else if (name)
		serve_room(mirror, request, name);
	else
		serve_list(mirror, request, &query);
	evhttp_clear_headers(&query);
}

void serve_rooms(const struct mirror *mirror, struct evhttp_request *request, const char *encoded)
{
	size_t size;
	char *name = must(evhttp_uridecode(encoded, 0, &size));
	if (!size)
		serve_query(mirror, request);
	else if (strlen(name) != size)
		refuse_room(request, true);
	else
		serve_room(mirror, request, name);
	free(name);
}

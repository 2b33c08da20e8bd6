#include "control/http/room_pages.h"

#include <event2/keyvalq_struct.h>

#include "common/text.h"
#include "control/base/memory.h"
#include "control/http/reply.h"
#include "control/rooms/link.h"
#include "control/rooms/report_json.h"

enum { ROOMS_PAGE_MAX = 1000 };

static bool matches(const struct local_room *room, const char *match)
{
	return !match || strcasestr(room->identity.name, match);
}

static unsigned count_matching(const struct room_table *rooms, const char *match)
{
	unsigned count = 0;
	if (!match || !*match)
		return rooms->open_count;
	for (const struct local_room *room = LIST_FIRST(&rooms->all); room;
	     room = LIST_NEXT(room, link))
		count += room->named && matches(room, match);
	return count;
}

/*
 * Returns the name that the next page comes after, or NULL if this one is the last. Each room is
 * written and freed in turn: a tree for the page would be scattered over a busy node's whole heap.
 */
static const char *write_page(struct evhttp_request *request, const struct node *node,
			      const char *after, const char *match, uint32_t limit)
{
	uint32_t count = 0;
	for (const struct local_room *room = rooms_find_after(&node->rooms, after); room;
	     room = rooms_find_after(&node->rooms, room->identity.name)) {
		if (!matches(room, match))
			continue;
		if (count == limit)
			return after;
		reply_add_json(request, count++ ? "," : "", room_summary_json(node, room));
		after = room->identity.name;
	}
	return NULL;
}

static void serve_list(const struct node *node, struct evhttp_request *request,
		       const struct evkeyvalq *query)
{
	const char *limit_text = evhttp_find_header(query, "limit");
	const char *after = evhttp_find_header(query, "after");
	const char *match = evhttp_find_header(query, "match");
	uint32_t limit = ROOMS_PAGE_MAX;
	struct error error;

	if (limit_text && !text_to_number(&limit, limit_text, 1, ROOMS_PAGE_MAX, &error)) {
		fail(&error, "limit: %s", error.text);
		reply_refusal(request, HTTP_BADREQUEST, "invalid_request", error.text);
		return;
	}
	struct evbuffer *body = evhttp_request_get_output_buffer(request);
	evbuffer_add_printf(body, "{\"total\":%u,\"matching\":%u,\"rooms\":[",
			    node->rooms.open_count, count_matching(&node->rooms, match));
	const char *next = write_page(request, node, after ? after : "", match, limit);
	reply_add_json(request, "],\"next\":", next ? json_string(next) : json_null());
	evbuffer_add_printf(body, "}\n");
	reply_send(request, HTTP_OK, JSON_CONTENT_TYPE);
}

/* libevent keeps a request until it is answered, even if its client has gone. */
struct page_request {
	struct node *node;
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

static void on_described(void *context, const struct room_report *report, enum engine_error error)
{
	struct page_request *pending = context;
	if (report)
		reply_json(pending->request, HTTP_OK, report_json(pending->node, report));
	else
		refuse_room(pending->request, error == ENGINE_NO_SUCH_ROOM);
	free(pending);
}

static void serve_room(struct node *node, struct evhttp_request *request, const char *name)
{
	const struct local_room *room = rooms_find_named(&node->rooms, name);
	if (!room) {
		refuse_room(request, node->rooms_known);
		return;
	}
	struct room_command command = room_command_for(&room->identity);
	struct page_request *pending = allocate_zeroed(sizeof *pending);
	*pending = (struct page_request){node, request};
	dataplane_ask(node->dataplane, IPC_DESCRIBE, room->core, BYTES_OF(command), on_described,
		      pending);
}

/* ?name= is for browsers, which can't put a room named ".." in a path. */
static void serve_query(struct node *node, struct evhttp_request *request)
{
	const char *text = evhttp_uri_get_query(evhttp_request_get_evhttp_uri(request));
	struct evkeyvalq query;
	bool parsed = evhttp_parse_query_str(text ? text : "", &query) == 0;
	const char *name = evhttp_find_header(&query, "name");

	if (!parsed)
		reply_refusal(request, HTTP_BADREQUEST, "invalid_request",
			      "use /rooms?match=TEXT&after=NAME&limit=N");
	else if (name)
		serve_room(node, request, name);
	else
		serve_list(node, request, &query);
	evhttp_clear_headers(&query);
}

void serve_rooms(struct node *node, struct evhttp_request *request, const char *encoded)
{
	size_t size;
	char *name = must(evhttp_uridecode(encoded, 0, &size));
	if (!size)
		serve_query(node, request);
	else if (strlen(name) != size)
		refuse_room(request, true);
	else
		serve_room(node, request, name);
	free(name);
}

#include "control/http/room_pages.h"

#include <event2/keyvalq_struct.h>

#include "common/text.h"
#include "control/basics.h"
#include "control/dataplane.h"
#include "control/http/reply.h"
#include "control/report_json.h"

enum { ROOMS_PAGE_MAX = 1000 };

struct page {
	const struct node *node;
	const char *after, *match, *last, *next;
	uint32_t limit, matching;
	json_t *rooms;
};

static void add_to_page(const struct room *room, void *context)
{
	struct page *page = context;
	if (page->match && !strcasestr(room->identity.name, page->match))
		return;
	page->matching++;
	if (page->after && strcmp(room->identity.name, page->after) <= 0)
		return;
	if (json_array_size(page->rooms) == page->limit) {
		page->next = page->last;
		return;
	}
	json_array_append_new(page->rooms, room_summary_json(page->node, room));
	page->last = room->identity.name;
}

static void serve_list(const struct node *node, struct evhttp_request *request,
		       const struct evkeyvalq *query)
{
	const char *limit = evhttp_find_header(query, "limit");
	struct page page = {.node = node,
			    .after = evhttp_find_header(query, "after"),
			    .match = evhttp_find_header(query, "match"),
			    .limit = ROOMS_PAGE_MAX};
	struct error error;

	if (limit && !text_to_number(&page.limit, limit, 1, ROOMS_PAGE_MAX, &error)) {
		fail(&error, "limit: %s", error.text);
		reply_refusal(request, HTTP_BADREQUEST, "invalid_request", error.text);
		return;
	}
	json_t *body = json_object();
	page.rooms = json_array();
	rooms_visit_named(&node->rooms, add_to_page, &page);
	put_number(body, "total", node->rooms.open_count);
	put_number(body, "matching", page.matching);
	put_text(body, "next", page.next);
	put(body, "rooms", page.rooms);
	reply_json(request, HTTP_OK, body);
}

/* libevent keeps a request until it is answered, even if its client has gone. */
struct inquiry {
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

static void on_described(void *context, const struct report *report, enum engine_error error)
{
	struct inquiry *inquiry = context;
	if (report)
		reply_json(inquiry->request, HTTP_OK, report_json(inquiry->node, report));
	else
		refuse_room(inquiry->request, error == ENGINE_NO_SUCH_ROOM);
	free(inquiry);
}

static void serve_room(struct node *node, struct evhttp_request *request, const char *name)
{
	const struct room *room = rooms_find_named(&node->rooms, name);
	if (!room) {
		refuse_room(request, node->rooms_known);
		return;
	}
	struct room_command command = room_command_for(&room->identity);
	struct inquiry *inquiry = allocate_zeroed(sizeof *inquiry);
	*inquiry = (struct inquiry){node, request};
	dataplane_ask(node->dataplane, MESSAGE_DESCRIBE, room->core, BYTES_OF(command),
		      on_described, inquiry);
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

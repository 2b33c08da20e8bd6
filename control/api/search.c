#include "control/api/search.h"

#include <sodium.h>

#include "control/rooms/seat_search.h"

struct search {
	uint8_t id[INSTANCE_BYTES];
	search_ended *ended;
	void *context;
	json_t *seats;
	json_t *nodes; /* that have given no seats: true while their answer is awaited */
	size_t awaited;
	struct event *timer;
	LIST_ENTRY(search) link;
};

/* What a node was asked, while its dataplane is searched. The asker may be itself. */
struct question {
	struct searches *searches;
	uint8_t id[INSTANCE_BYTES];
	config_name asker;
};

static void end(void *context)
{
	struct search *search = context;
	json_t *unanswered = json_array();
	for (void *at = json_object_iter(search->nodes); at;
	     at = json_object_iter_next(search->nodes, at))
		json_array_append_new(unanswered, json_string(json_object_iter_key(at)));
	LIST_REMOVE(search, link);
	search->ended(search->context,
		      json_pack("{soso}", "seats", search->seats, "unanswered", unanswered));
	json_decref(search->nodes);
	timer_free(search->timer);
	free(search);
}

static void take_answer(struct searches *searches, const uint8_t *id, const char *node,
			const json_t *seats)
{
	struct search *search = LIST_FIRST(&searches->all);
	while (search && memcmp(search->id, id, INSTANCE_BYTES) != 0)
		search = LIST_NEXT(search, link);
	if (!search || !json_is_true(json_object_get(search->nodes, node)))
		return;
	for (size_t i = 0;
	     i < json_array_size(seats) && json_array_size(search->seats) < FOUND_SEATS_MAX; i++)
		json_array_append(search->seats, json_array_get(seats, i));
	if (json_is_array(seats))
		json_object_del(search->nodes, node);
	else
		put(search->nodes, node, json_false());
	if (!--search->awaited)
		timer_set(search->timer, 0);
}

static void answer(void *context, json_t *seats)
{
	struct question *question = context;
	const struct peer_rpc *rpc = question->searches->rpc;
	if (strcmp(question->asker, rpc->node_name) == 0)
		take_answer(question->searches, question->id, rpc->node_name, seats);
	else
		peer_rpc_send(rpc,
			      (struct peer_message){PEER_FOUND, question->asker, question->id,
						    .fields = json_pack("{sO?}", "seats", seats)});
	json_decref(seats);
	free(question);
}

static void search_here(struct searches *searches, const uint8_t *id, const char *asker,
			const char *player)
{
	struct question *question = allocate_zeroed(sizeof *question);
	question->searches = searches;
	memcpy(question->id, id, INSTANCE_BYTES);
	format_into(question->asker, sizeof question->asker, "%s", asker);
	seats_search(searches->mirror, player, answer, question);
}

void search_fleet(struct searches *searches, const char *player, search_ended *ended, void *context)
{
	const char *own_name = searches->rpc->node_name;
	struct search *search = allocate_zeroed(sizeof *search);
	*search = (struct search){.ended = ended,
				  context,
				  json_array(),
				  json_object(),
				  1,
				  .timer = timer_new(searches->loop, end, search)};
	randombytes_buf(search->id, sizeof search->id);
	LIST_INSERT_HEAD(&searches->all, search, link);
	timer_set(search->timer, SEARCH_WITHIN_MS);
	put(search->nodes, own_name, json_true());

	for (const struct peer_node *peer = LIST_FIRST(&searches->peers->all); peer;
	     peer = LIST_NEXT(peer, link)) {
		if (!peer->is_listed || strcmp(peer->name, own_name) == 0)
			continue;
		put(search->nodes, peer->name, json_boolean(peer->is_live));
		if (!peer->is_live)
			continue;
		search->awaited++;
		peer_rpc_send(searches->rpc,
			      (struct peer_message){PEER_FIND, peer->name, search->id,
						    .fields = json_pack("{ss}", "player", player)});
	}
	search_here(searches, search->id, own_name, player);
}

void searches_take_message(struct searches *searches, const struct peer_message *message)
{
	if (message->kind == PEER_FIND)
		search_here(searches, message->instance, message->peer,
			    text_at(message->fields, "player"));
	else
		take_answer(searches, message->instance, message->peer,
			    json_object_get(message->fields, "seats"));
}

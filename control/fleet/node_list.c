#include "control/fleet/node_list.h"

static int compare_names(const void *a, const void *b)
{
	return strcmp(text_at(*(json_t *const *)a, "node"), text_at(*(json_t *const *)b, "node"));
}

static json_t *node_json(const char *profile, long long lease_left_ms)
{
	json_t *node = json_loads(profile, 0, NULL);
	json_object_del(node, "holder");
	if (lease_left_ms <= 0) {
		put_text(node, "state", "away");
		put(node, "healthy", json_false());
		put(node, "takes_rooms", json_false());
		put(node, "drain", json_null());
		put_number(node, "away_s", -(uint64_t)lease_left_ms / MS_PER_S);
	}
	return node;
}

json_t *node_list_json(struct peers *peers, const redisReply *reply)
{
	size_t count = reply->elements / 2;
	json_t **sorted = allocate_zeroed(count * sizeof(json_t *)), *nodes = json_array();

	for (size_t i = 0; i < count; i++)
		sorted[i] = node_json(reply_text(reply, 2 * i),
				      strtoll(reply_text(reply, 2 * i + 1), NULL, 10));
	qsort(sorted, count, sizeof(json_t *), compare_names);
	for (size_t i = 0; i < count; i++)
		json_array_append_new(nodes, sorted[i]);
	free(sorted);
	peers_take_nodes(peers, reply);
	return json_pack("{sosb}", "nodes", nodes, "survives_node_loss",
			 peers_summarize(peers).survives_node_loss);
}

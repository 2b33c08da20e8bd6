/* nodes: the fleet, as its nodes last described themselves. */
#include "control/api/operations.h"
#include "control/base/clock.h"
#include "control/base/memory.h"
#include "control/fleet/session.h"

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
		put_number(node, "away_s", -(uint64_t)lease_left_ms / MS_PER_S);
	}
	return node;
}

static void reply_with_nodes(void *job, const redisReply *found)
{
	if (!found) {
		job_refuse(job, "unavailable", "Redis went away; try again");
		return;
	}
	size_t count = found->elements / 2;
	json_t **sorted = allocate_zeroed(count * sizeof(json_t *)), *nodes = json_array();

	for (size_t i = 0; i < count; i++)
		sorted[i] = node_json(reply_text(found, 2 * i),
				      strtoll(reply_text(found, 2 * i + 1), NULL, 10));
	qsort(sorted, count, sizeof(json_t *), compare_names);
	for (size_t i = 0; i < count; i++)
		json_array_append_new(nodes, sorted[i]);
	free(sorted);
	job_succeed(job, json_pack("{so}", "nodes", nodes));
}

void nodes_run(struct api_job *job)
{
	session_run(job->node->redis, SCRIPT_nodes, NO_WORDS, NO_WORDS, reply_with_nodes, job);
}

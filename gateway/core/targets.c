#include "gateway/core/targets.h"

#include <stdlib.h>
#include <string.h>

#include "common/log.h"
#include "common/node_list.h"
#include "protocol/numbers.h"

/* Longer than nodes take to list themselves again in an empty Redis. */
enum { SILENCE_MS = 5000 };

static int compare_addresses(const void *a, const void *b)
{
	return memcmp(a, b, sizeof(struct address));
}

struct target *targets_find(const struct targets *targets, const struct address *address)
{
	return targets->count ? bsearch(address, targets->sorted, targets->count,
					sizeof *targets->sorted, compare_addresses)
			      : NULL;
}

static bool take_list(struct targets *targets, struct address *ports, size_t port_count,
		      uint64_t now_ms)
{
	struct target *merged = calloc(targets->count + port_count + 1, sizeof *merged);
	size_t count = 0;
	if (!merged)
		return false;

	qsort(ports, port_count, sizeof *ports, compare_addresses);
	for (size_t i = 0; i < port_count; i++)
		if (i == 0 || compare_addresses(&ports[i], &ports[i - 1]) != 0)
			merged[count++] = (struct target){.address = ports[i], .listed = true};
	for (size_t i = 0; i < targets->count; i++) {
		const struct target *old = &targets->sorted[i];
		if (!bsearch(&old->address, ports, port_count, sizeof *ports, compare_addresses))
			merged[count++] = (struct target){
				.address = old->address,
				.last_seen_ms = old->listed ? now_ms : old->last_seen_ms,
			};
	}
	qsort(merged, count, sizeof *merged, compare_addresses);
	free(targets->sorted);
	targets->sorted = merged;
	targets->count = count;
	return true;
}

static void read_if_changed(struct targets *targets, const struct config *config, uint64_t now_ms)
{
	struct stat file;
	struct error error = {"out of memory"};
	struct address *ports = NULL;
	size_t count;

	if (stat(node_list_path(config).text, &file) != 0 ||
	    (file.st_ino == targets->file.st_ino &&
	     memcmp(&file.st_ctim, &targets->file.st_ctim, sizeof file.st_ctim) == 0))
		return;
	targets->file = file;
	if (!node_list_read(config, &ports, &count, &error) ||
	    !take_list(targets, ports, count, now_ms))
		log_error("%s; the old list of game ports stays in use", error.text);
	free(ports);
}

static void drop_silent(struct targets *targets, uint64_t now_ms)
{
	size_t kept = 0;
	for (size_t i = 0; i < targets->count; i++)
		if (targets->sorted[i].listed ||
		    now_ms < targets->sorted[i].last_seen_ms + SILENCE_MS)
			targets->sorted[kept++] = targets->sorted[i];
	targets->count = kept;
}

void targets_refresh(struct targets *targets, const struct config *config, uint64_t now_ms)
{
	size_t before = targets->count;
	read_if_changed(targets, config, now_ms);
	drop_silent(targets, now_ms);
	if (targets->count != before)
		log_info("game ports in the fleet: %zu", targets->count);
}

void targets_exchange(struct targets *shared, struct targets *copy)
{
	for (size_t i = 0; i < shared->count; i++) {
		struct target *target = &shared->sorted[i];
		const struct target *heard =
			target->listed ? NULL : targets_find(copy, &target->address);
		if (heard)
			target->last_seen_ms = max(target->last_seen_ms, heard->last_seen_ms);
	}
	struct target *sorted = reallocarray(copy->sorted, shared->count + 1, sizeof *sorted);
	if (!sorted)
		return;
	*copy = (struct targets){sorted, .count = shared->count};
	if (shared->count)
		memcpy(sorted, shared->sorted, shared->count * sizeof *sorted);
}

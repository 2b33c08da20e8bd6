#include "tests/sim/network.h"

#include <stdlib.h>

#include "protocol/numbers.h"
#include "tests/sim/random.h"

static void insert(struct path *path, uint64_t arrival_us, struct address client, struct bytes data)
{
	struct packet *packet = malloc(sizeof *packet + data.size), **link = &path->first;
	while (*link && (*link)->arrival_us <= arrival_us)
		link = &(*link)->next;
	*packet = (struct packet){*link, arrival_us, client, path->node, data.size};
	memcpy(packet->data, data.data, data.size);
	*link = packet;
}

void path_send(struct path *path, uint64_t *random, uint64_t now_us, struct address client,
	       struct bytes data)
{
	const struct impairment *impairment = &path->impairment;
	path->packets++;
	path->bytes += data.size;
	if (impairment->kbps) {
		uint64_t start_ns = max(path->busy_until_ns, now_us * 1000);
		if (start_ns / 1000 - now_us > impairment->queue_us)
			return;
		path->busy_until_ns = start_ns + (data.size + PACKET_OVERHEAD_BYTES) * 8 *
							 US_PER_S / impairment->kbps;
		now_us = path->busy_until_ns / 1000;
	}
	path->in_burst = path->in_burst ? !random_chance(random, impairment->burst_end)
					: random_chance(random, impairment->burst_start);
	if (now_us < path->down_until_us || path->in_burst ||
	    random_chance(random, impairment->loss))
		return;
	for (int copies = 1 + random_chance(random, impairment->duplication); copies--;)
		insert(path,
		       now_us + impairment->delay_us +
			       random_between(random, 0, impairment->jitter_us),
		       client, data);
}

uint64_t path_deadline(const struct path *path)
{
	return path->first ? path->first->arrival_us : NEVER;
}

struct packet *path_receive(struct path *path, uint64_t now_us)
{
	struct packet *packet = path->first;
	if (!packet || packet->arrival_us > now_us)
		return NULL;
	path->first = packet->next;
	return packet;
}

void path_clear(struct path *path)
{
	for (struct packet *packet; (packet = path_receive(path, NEVER));)
		free(packet);
}

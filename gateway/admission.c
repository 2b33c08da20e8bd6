#include "gateway/admission.h"

#include <assert.h>
#include <search.h>
#include <stdlib.h>
#include <string.h>

enum { IPV6_NETWORK_BYTES = 8 };

struct network {
	uint8_t ip[16];
	unsigned connection_count;
};

static int compare_networks(const void *a, const void *b)
{
	const struct network *first = a, *second = b;
	return memcmp(first->ip, second->ip, sizeof first->ip);
}

static struct network *network_of(struct gateway *gateway, const struct address *peer)
{
	struct network *fresh = calloc(1, sizeof *fresh);
	if (!fresh)
		return NULL;
	memcpy(fresh->ip, peer->ip, address_is_ipv4(peer) ? sizeof peer->ip : IPV6_NETWORK_BYTES);
	struct network **found = tsearch(fresh, &gateway->networks, compare_networks);
	if (!found || *found != fresh)
		free(fresh);
	return found ? *found : NULL;
}

struct network *admission_enter(struct gateway *gateway, const struct address *peer,
				enum close_reason *refusal)
{
	uint32_t max = gateway->config.gateway.max_per_address;
	if (gateway->stopping ||
	    gateway->connection_count == gateway->config.gateway.max_connections) {
		*refusal = gateway->stopping ? CLOSE_stopping : CLOSE_full;
		return NULL;
	}
	struct network *network = network_of(gateway, peer);
	if (!network || (max && network->connection_count == max)) {
		*refusal = network ? CLOSE_address_full : CLOSE_no_resources;
		return NULL;
	}
	network->connection_count++;
	gateway->connection_count++;
	return network;
}

void admission_leave(struct gateway *gateway, struct network *network)
{
	assert(gateway->connection_count && network->connection_count);
	gateway->connection_count--;
	if (--network->connection_count)
		return;
	tdelete(network, &gateway->networks, compare_networks);
	free(network);
}

/* A pattern has at most one star, and a dot follows it. */
static bool matches(const char *pattern, const char *origin)
{
	const char *star = strchr(pattern, '*');
	if (!star)
		return strcmp(pattern, origin) == 0;
	size_t head = (size_t)(star - pattern), tail = strlen(star + 1), size = strlen(origin);
	return size > head + tail && strncmp(pattern, origin, head) == 0 &&
	       strcmp(star + 1, origin + size - tail) == 0;
}

bool admission_allows_origin(const struct origin_list *list, const char *origin)
{
	for (unsigned i = 0; i < list->count; i++)
		if (matches(list->origins[i], origin))
			return true;
	return list->count == 0;
}

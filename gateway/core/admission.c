#include "gateway/core/admission.h"

#include <search.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "common/log.h"

enum { IPV6_NETWORK_BYTES = 8, CROWDED_DIVISOR = 64, LOG_EVERY_MS = 10000 };

struct network {
	uint8_t ip[16];
	unsigned connection_count;
};

static int compare_networks(const void *a, const void *b)
{
	const struct network *first = a, *second = b;
	return memcmp(first->ip, second->ip, sizeof first->ip);
}

static struct network *network_of(struct gateway_admission *admission, const struct address *client)
{
	struct network *fresh = calloc(1, sizeof *fresh);
	if (!fresh)
		return NULL;
	memcpy(fresh->ip, client->ip,
	       address_is_ipv4(client) ? sizeof client->ip : IPV6_NETWORK_BYTES);
	struct network **found = tsearch(fresh, &admission->networks, compare_networks);
	if (!found || *found != fresh)
		free(fresh);
	return found ? *found : NULL;
}

static struct place refuse(struct gateway_admission *admission, enum close_reason reason)
{
	if (admission->refused_count == REFUSED_MAX)
		return (struct place){PLACE_NONE, .refusal = reason};
	admission->refused_count++;
	return (struct place){PLACE_REFUSED, .refusal = reason};
}

/* The last quarter of the places is kept from crowded networks, so that a few cannot take them all.
 */
static uint32_t limit_per_address(const struct gateway_admission *admission,
				  const struct config *config)
{
	uint32_t limit = config->gateway.max_per_address, places = config->gateway.max_connections;
	bool is_nearly_full = admission->connection_count >= places - places / 4;
	return limit && limit < places && is_nearly_full ? (limit - 1) / CROWDED_DIVISOR + 1
							 : limit;
}

static struct place find_place(struct gateway_admission *admission, const struct config *config,
			       const struct address *client)
{
	uint32_t max = limit_per_address(admission, config);
	struct network *network = NULL;
	if (admission->connection_count == config->gateway.max_connections)
		return refuse(admission, CLOSE_full);
	if (client && !(network = network_of(admission, client)))
		return refuse(admission, CLOSE_no_resources);
	if (network && max && network->connection_count >= max)
		return refuse(admission, CLOSE_address_full);
	if (network)
		network->connection_count++;
	admission->connection_count++;
	return (struct place){PLACE_ADMITTED, .network = network};
}

struct place admission_enter(struct gateway_admission *admission, const struct config *config,
			     const struct address *client)
{
	pthread_mutex_lock(&admission->lock);
	struct place place = find_place(admission, config, client);
	pthread_mutex_unlock(&admission->lock);
	return place;
}

void admission_leave(struct gateway_admission *admission, struct place *place)
{
	pthread_mutex_lock(&admission->lock);
	admission->connection_count -= place->kind == PLACE_ADMITTED;
	admission->refused_count -= place->kind == PLACE_REFUSED;
	if (place->network && !--place->network->connection_count) {
		tdelete(place->network, &admission->networks, compare_networks);
		free(place->network);
	}
	pthread_mutex_unlock(&admission->lock);
	*place = (struct place){PLACE_NONE};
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

void admission_log_refusal(struct gateway_admission *admission, enum close_reason reason,
			   const struct address *client, const char *origin, uint64_t now_ms)
{
	struct refusal_log *log = &admission->logs[reason];
	char shown[ADDRESS_TEXT_BYTES], others[64] = "";
	pthread_mutex_lock(&admission->lock);
	unsigned unlogged = log->unlogged++;
	bool is_due = now_ms >= log->quiet_until_ms;
	if (is_due)
		*log = (struct refusal_log){.quiet_until_ms = now_ms + LOG_EVERY_MS};
	pthread_mutex_unlock(&admission->lock);
	if (!is_due)
		return;
	if (unlogged)
		snprintf(others, sizeof others, "; and %u more since the last such line", unlogged);
	log_warning("refused %s%s%.100s: %s%s", address_format(client, shown),
		    *origin ? " from the site " : "", origin, CLOSE_NOTICES[reason].text, others);
}

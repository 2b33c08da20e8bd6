#include "control/fleet/own_gateway.h"

#include <netdb.h>
#include <pthread.h>
#include <unistd.h>

#include "common/gateway_state.h"
#include "common/log.h"
#include "common/socket_name.h"
#include "common/text.h"
#include "control/base/memory.h"

enum { REVIEW_MS = 500, LOOK_UP_EVERY_S = 60, HTTP_PORT = 80, HTTPS_PORT = 443 };

struct own_gateway {
	const struct config *config;
	struct gateway_hints hints;
	config_url authority;
	char *host;
	uint16_t port;

	pthread_mutex_t lock;
	struct gateway_hints found; /* by the thread */
};

/* One address of each family, in the order that the system prefers. Gives getaddrinfo()'s error. */
static int find_addresses(struct own_gateway *own, int flags)
{
	struct addrinfo wanted = {.ai_socktype = SOCK_STREAM, .ai_flags = flags}, *list;
	struct gateway_hints found = {0};
	int failure = getaddrinfo(own->host, NULL, &wanted, &list);
	if (failure)
		return failure;
	for (struct addrinfo *at = list; at && found.address_count < GATEWAY_ADDRESSES_MAX;
	     at = at->ai_next) {
		if (at != list && at->ai_family == list->ai_family)
			continue;
		struct address *address = &found.addresses[found.address_count++];
		*address = socket_name_to_address((const union socket_name *)at->ai_addr);
		address->port = own->port;
	}
	freeaddrinfo(list);
	pthread_mutex_lock(&own->lock);
	own->found = found;
	pthread_mutex_unlock(&own->lock);
	return 0;
}

/* The C library blocks. While it fails, the last addresses stay. */
static void *keep_looking_up(void *context)
{
	struct own_gateway *own = context;
	for (int failed_before = 0;; sleep(LOOK_UP_EVERY_S)) {
		int failure = find_addresses(own, 0);
		if (failure && !failed_before)
			log_warning("[gateway] public_url: %s: %s; C and C# clients without UDP "
				    "need its address",
				    own->host, gai_strerror(failure));
		failed_before = failure;
	}
	return NULL;
}

static void review(void *context)
{
	struct own_gateway *own = context;
	const struct config *config = own->config;
	pthread_mutex_lock(&own->lock);
	own->hints = own->found;
	pthread_mutex_unlock(&own->lock);
	if (config->gateway.webtransport && !*config->gateway.cert_file &&
	    gateway_state_read_hashes(config, own->hints.hashes))
		own->hints.hash_count = CERTIFICATE_HASHES;
}

const struct gateway_hints *own_gateway_watch(struct event_base *loop, const struct config *config)
{
	static struct own_gateway own = {.lock = PTHREAD_MUTEX_INITIALIZER};
	const char *url = config->gateway.public_url;
	pthread_t thread;
	if (!*url)
		return &own.hints;
	const char *authority = strstr(url, "://") + strlen("://");
	format_into(own.authority, sizeof own.authority, "%.*s", (int)strcspn(authority, "/?"),
		    authority);
	own.config = config;
	own.host = own.authority;
	own.port = text_starts_with(url, "wss:") ? HTTPS_PORT : HTTP_PORT;
	if (host_and_port_split(&own.host, &own.port, &(struct error){0}) &&
	    find_addresses(&own, AI_NUMERICHOST) &&
	    !pthread_create(&thread, NULL, keep_looking_up, &own))
		pthread_detach(thread);
	review(&own);
	timer_repeat(loop, REVIEW_MS, review, &own);
	return &own.hints;
}

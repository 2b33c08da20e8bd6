/* Who may connect: how many from one place, and the pages of which sites. For any thread. */
#pragma once

#include <pthread.h>

#include "common/config.h"
#include "gateway/core/counters.h"

/* Connections beyond the limits, which stay only until they have been told so. */
enum { REFUSED_MAX = 64 };

struct gateway_admission {
	pthread_mutex_t lock;
	_Atomic unsigned connection_count;
	unsigned refused_count;
	void *networks;
	struct refusal_log {
		uint64_t quiet_until_ms;
		unsigned unlogged;
	} logs[CLOSE_REASON_COUNT];
};

struct place {
	enum { PLACE_NONE, PLACE_ADMITTED, PLACE_REFUSED } kind;
	enum close_reason refusal; /* unless it is admitted */
	struct network *network;   /* an IPv4 address or an IPv6 /64 */
};

/* `client` is NULL while a proxy has not said who that is. */
struct place admission_enter(struct gateway_admission *admission, const struct config *config,
			     const struct address *client);
void admission_leave(struct gateway_admission *admission, struct place *place);

bool admission_allows_origin(const struct origin_list *list, const char *origin);

/* A line for each reason in 10 s at most, which counts those that were left out. */
void admission_log_refusal(struct gateway_admission *admission, enum close_reason reason,
			   const struct address *client, const char *origin, uint64_t now_ms);

/* The main thread's side of `tickrelay capture`: one client at a time, from request to last item.
 */
#pragma once

#include "dataplane/worker/workers.h"

struct capture_service {
	struct crew *crew;
	int listener, client;    /* -1 if there is no client */
	struct sniffer *sniffer; /* outlives the client until every core has let go */
	uint64_t due_us;         /* the end of the wait for a request, or of the capture */
};

struct capture_service capture_service_of(struct crew *crew, int listener);

static inline bool capture_service_is_busy(const struct capture_service *service)
{
	return service->client >= 0 || service->sniffer;
}

/* Never waits. Call it when the listener is readable, and every millisecond or so while busy. */
void capture_service_pump(struct capture_service *service, bool knocked, uint64_t now_us);

/* Once the cores have ended. */
void capture_service_close(struct capture_service *service);

/* For a transport of your own. Times are microseconds on any clock that does not go back. */
#ifndef TICKRELAY_TRANSPORT_H
#define TICKRELAY_TRANSPORT_H

#include "client.h"

#ifdef __cplusplus
extern "C" {
#endif

typedef struct tickrelay_address {
	uint8_t ip[16]; /* IPv4 is mapped: ::ffff:a.b.c.d */
	uint16_t port;
} tickrelay_address;

/* If you know when it arrived, give that time, but none before the last call's. */
TICKRELAY_API void tickrelay_receive(tickrelay_client *client, const void *datagram, size_t size,
				     uint64_t now_us);

/* Runs timers and gives the next datagram's size, or 0. Call it until it gives 0. */
TICKRELAY_API size_t tickrelay_transmit(tickrelay_client *client,
					uint8_t datagram[TICKRELAY_DATAGRAM_MAX],
					tickrelay_address *to, uint64_t now_us);

/* When to transmit, and look for events, if nothing arrives before. */
TICKRELAY_API uint64_t tickrelay_deadline(const tickrelay_client *client);

/* A ticketless ping, to choose a region. The answer to `token` is no larger than the request. */
#define TICKRELAY_PING_BYTES 32
TICKRELAY_API void tickrelay_ping_write(uint8_t datagram[TICKRELAY_PING_BYTES], uint64_t token);
TICKRELAY_API bool tickrelay_pong_read(const void *datagram, size_t size, uint64_t *token);

#ifdef __cplusplus
}
#endif

#endif

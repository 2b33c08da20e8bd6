/* All that the library asks of the operating system. A port replaces platform.c alone. */
#pragma once

#include <stdio.h>

#include "client/c/include/tickrelay.h"

struct platform_udp {
	tickrelay_descriptor descriptor;
	bool dual_stack; /* false on a host without IPv6 */
};

enum platform_result {
	PLATFORM_DONE,
	PLATFORM_NOTHING,  /* nothing to receive, or a datagram lost on its way out */
	PLATFORM_NO_ROUTE, /* this host knows that it can't reach that address */
	PLATFORM_BROKEN,   /* this socket will never work again */
};

/* Non-blocking, unconnected and on no one address, so that it outlives a change of network. */
bool platform_udp_open(struct platform_udp *udp);
void platform_udp_close(const struct platform_udp *udp);

enum platform_result platform_udp_send(struct platform_udp *udp, const uint8_t *data, size_t size,
				       const tickrelay_address *to);

/*
 * `size` is the buffer's on the way in, and on the way out how much of it the datagram filled.
 * `age_us` is how long it has waited, or 0 where the system does not say.
 */
enum platform_result platform_udp_receive(struct platform_udp *udp, uint8_t *buffer, size_t *size,
					  tickrelay_address *from, uint64_t *age_us);

/* Non-blocking, and still connecting. */
bool platform_tcp_open(tickrelay_descriptor *tcp, const tickrelay_address *to);
void platform_tcp_close(tickrelay_descriptor tcp);

/* `size` is the most on the way in, and on the way out how much was done. */
enum platform_result platform_tcp_send(tickrelay_descriptor tcp, const uint8_t *data, size_t *size);
enum platform_result platform_tcp_receive(tickrelay_descriptor tcp, uint8_t *buffer, size_t *size);

/* Where the system has one, a clock that counts while the device sleeps, as the relay's does. */
uint64_t platform_now_us(void);

/* For reading. The path is UTF-8. */
FILE *platform_file_open(const char *path);

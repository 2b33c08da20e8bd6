/* All that the socket layer asks of the operating system. A port replaces platform.c alone. */
#pragma once

#include "client/include/tickrelay.h"

struct platform_udp {
	int descriptor;
	bool dual_stack; /* false on a host without IPv6 */
};

enum platform_result {
	PLATFORM_DONE,
	PLATFORM_NOTHING, /* nothing to receive, or a datagram lost on its way out */
	PLATFORM_BROKEN,  /* this socket will never work again */
};

/* Non-blocking, unconnected and on no one address, so that it outlives a change of network. */
bool platform_udp_open(struct platform_udp *udp);
void platform_udp_close(const struct platform_udp *udp);

enum platform_result platform_udp_send(const struct platform_udp *udp, const uint8_t *data,
				       size_t size, const tickrelay_address *to);

/* `size` is the buffer's on the way in, and the datagram's on the way out. */
enum platform_result platform_udp_receive(const struct platform_udp *udp, uint8_t *buffer,
					  size_t *size, tickrelay_address *from);

uint64_t platform_now_us(void);

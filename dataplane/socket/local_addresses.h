/*
 * Lets a socket on a wildcard address answer from the address that a peer sent to, since clients
 * and their firewalls accept no other. An IPv6 address does not fit into a peer's `link`, so each
 * core keeps a table of them, and the link holds the index.
 */
#pragma once

#include <netinet/in.h>

#include "rooms/engine.h"

/* Beyond this the least recently used is replaced, and returns with its peers' next datagram. */
enum { LOCAL_ADDRESSES_MAX = 64 };

struct local_addresses {
	unsigned count;
	uint64_t uses;
	struct local_address {
		struct in6_pktinfo info; /* IPv4 is mapped; the interface is 0 unless link-local */
		uint64_t last_use;
	} entries[LOCAL_ADDRESSES_MAX];
};

/* A message's ancillary data: the packet information of either family. */
struct pktinfo_buffer {
	_Alignas(struct cmsghdr) uint8_t bytes[CMSG_SPACE(sizeof(struct in6_pktinfo))];
};

/* Notes in `from` where a received message was sent to, if the kernel has said. */
void local_addresses_note(struct local_addresses *table, const struct msghdr *received,
			  struct peer *from);

/* Has `message` leave from the address that was noted in `to`, if one was. */
void local_addresses_set_source(struct local_addresses *table, const struct peer *to,
				struct msghdr *message, struct pktinfo_buffer *buffer);

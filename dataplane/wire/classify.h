/* Says what a received frame is. Lengths come from its headers, since short frames are padded. */
#pragma once

#include "dataplane/wire/headers.h"
#include "rooms/engine.h"

enum frame_kind { FRAME_JUNK, FRAME_DATAGRAM, FRAME_ARP_REQUEST, FRAME_PING };

/* What the NIC found. */
enum { NIC_IP_GOOD = 1, NIC_UDP_BAD = 2 };

struct verdict {
	enum frame_kind kind;
	union {
		enum drop drop; /* JUNK */
		unsigned owner; /* DATAGRAM: the queue that owns its port */
	};
};

/* Fills in `datagram` for a FRAME_DATAGRAM. */
struct verdict classify(const struct station *station, uint8_t *frame, size_t size,
			unsigned nic_findings, struct inbound *datagram);

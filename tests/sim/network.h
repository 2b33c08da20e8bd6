/* One direction of a simulated link, with the faults of a mobile one. */
#pragma once

#include "protocol/address.h"
#include "protocol/cursor.h"
#include "protocol/limits.h"

struct impairment {
	uint32_t delay_us;
	uint32_t jitter_us; /* added at random to each packet, so it also reorders */
	double loss, duplication;
	double burst_start,
		burst_end; /* each packet's chance to start and to end a run of losses */
	uint32_t kbps;     /* 0: no bottleneck */
	uint32_t queue_us; /* the bottleneck drops what would wait longer */
};

struct packet {
	struct packet *next;
	uint64_t arrival_us;
	struct address
		client; /* the source of an uplink packet, the destination of a downlink one */
	unsigned node;
	size_t size;
	uint8_t data[];
};

struct path {
	struct impairment impairment;
	uint64_t down_until_us;
	unsigned node;           /* the relay that packets sent now are for */
	uint64_t packets, bytes; /* offered, lost ones too */
	bool in_burst;
	uint64_t busy_until_ns;
	struct packet *first; /* by arrival */
};

/* IPv4 and UDP headers, which a bottleneck has to carry too. */
enum { PACKET_OVERHEAD_BYTES = 28 };

void path_send(struct path *path, uint64_t *random, uint64_t now_us, struct address client,
	       struct bytes data);
uint64_t path_deadline(const struct path *path);

/* NULL if none has arrived. The caller frees it. */
struct packet *path_receive(struct path *path, uint64_t now_us);
void path_clear(struct path *path);

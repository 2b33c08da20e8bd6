/*
 * The shipped dataplane on a port made of rings, run turn by turn in virtual time. Its user plays
 * the NIC, control and the players. The benchmark stands on it too. A mishap ends the program.
 */
#pragma once

#include <rte_ether.h>

#include "client/c/include/tickrelay.h"
#include "dataplane/dpdk/queue.h"
#include "dataplane/worker/worker.h"
#include "protocol/ipc.h"
#include "protocol/schema.h"
#include "protocol/ticket.h"

enum { RIG_CORES_MAX = 2, RIG_RING_SLOTS = 4096, FRAME_HEADERS_BYTES = 42 };

struct rig {
	struct config config;
	struct fleet_keys keys;
	struct device *device;
	struct worker workers[RIG_CORES_MAX];
	struct rte_ring *rx[RIG_CORES_MAX], *tx[RIG_CORES_MAX];
	struct rte_mempool *hosts_pool; /* for rig_packet(); NULL for the relay's own */
	bool prefault; /* the engines touch their memory first, as they do with hugepages */
	uint64_t now_us;
};

#define REQUIRE(condition) ((condition) ? (void)0 : rig_abort(#condition, __FILE__, __LINE__))
_Noreturn void rig_abort(const char *what, const char *file, int line);

/* Sets defaults, which may be changed before rig_start(). */
void rig_init(struct rig *rig);
void rig_start(struct rig *rig);

/* In its place, for a user that has started DPDK and made a port of its own. */
void rig_start_on(struct rig *rig, uint16_t port);

/* A test that holds mbufs frees them between these two. True if no mbuf was lost. */
void rig_stop_workers(struct rig *rig);
bool rig_close(struct rig *rig);

static inline struct dpdk_queue *rig_queue(const struct rig *rig, unsigned core)
{
	return dpdk_queue_of(rig->device->queues[core]);
}

/* Takes all that a pool has, as one chain for rte_pktmbuf_free(). */
struct rte_mbuf *rig_hoard(const struct rig *rig, enum pool_kind kind);

/* Has `core` create a room, and gives a ticket for each player. Only a state room needs `schema`.
 */
void rig_create_room(struct rig *rig, unsigned core, const struct room_settings *settings,
		     const struct schema *schema, unsigned players, struct ticket *tickets);

void rig_set_standby(struct rig *rig, unsigned core, const uint8_t instance[INSTANCE_BYTES]);

/* Queues a command that gets no answer. */
void rig_tell(struct worker *worker, enum ipc_type type, struct bytes body);

/* Drops what the core has told control, and returns how many bytes that was. */
size_t rig_drain_reports(struct rig *rig, unsigned core);

/* A frame from the host with this number to `core`'s port. It has no UDP checksum. */
struct rte_mbuf *rig_packet(const struct rig *rig, uint32_t host, unsigned core,
			    struct bytes payload);

/* The number of the host that a sent frame is for. */
uint32_t rig_host_of(const struct rte_mbuf *frame);

struct flat_frame {
	size_t size;
	uint8_t bytes[RTE_ETHER_MAX_LEN];
};

void rig_flatten(struct flat_frame *flat, const struct rte_mbuf *frame);

/* Checked by DPDK's own code, which shares nothing with the dataplane's. */
bool rig_is_sound_udp(const struct flat_frame *flat);

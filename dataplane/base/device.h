/* What a worker needs of the network: a DPDK port, or the kernel's UDP sockets. */
#pragma once

#include "common/config.h"
#include "dataplane/base/wakeup.h"
#include "protocol/ipc.h"
#include "rooms/engine.h"

enum { QUEUE_DESCRIPTORS_MAX = 2 };

/* One worker's share of a device. Each kind of device puts this first in a struct of its own. */
struct queue {
	const struct queue_ops *ops;
	/* Readable when packets wait. A queue that has none can only be polled. */
	int descriptors[QUEUE_DESCRIPTORS_MAX];
	unsigned descriptor_count;
	struct wakeup wakeup; /* wakes the worker */
	_Alignas(CACHE_LINE_BYTES) struct core_counters counters;
};

struct inbound_batch {
	const struct engine *engine; /* for engine_expect() */
	unsigned count;
	struct inbound datagrams[RECEIVE_BATCH_MAX];
};

/* For the queue's worker only. Those after send() may be NULL. */
struct queue_ops {
	/* Gives the datagrams for this core's port, and deals with all else. False if idle. */
	bool (*receive)(struct queue *queue, struct inbound_batch *batch, uint64_t now_us);
	void (*send)(struct queue *queue, const struct send_batch *batch);
	/* Ends the life of the datagrams that receive() gave. */
	void (*release)(struct queue *queue);
	struct chunk (*chunk_acquire)(struct queue *queue);
	void (*chunk_release)(void *context, void *handle);
	/* The first call of the worker's thread. */
	void (*adopt_thread)(struct queue *queue);
};

/* In the words of ipc_hello. */
struct device_choice {
	const char *name, *reason;
};

struct device {
	const char *driver;
	struct device_choice steering, fan_out, checksums;
	struct queue *queues[CORES_MAX];
	/*
	 * For the main thread, which calls it regularly. `stats` has only the uptime so far. It may
	 * change `steering`. False if the device has died.
	 */
	bool (*watch)(struct device *device, struct ipc_stats *stats, struct error *error);
	/* Once the workers have ended. False if a packet buffer was lost. */
	bool (*close)(struct device *device);
};

/* Settings bound the whole node. */
static inline uint32_t share_of_core(const struct config *config, uint32_t total)
{
	return (total + config->dataplane.cores.count - 1) / config->dataplane.cores.count;
}

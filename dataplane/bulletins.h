/* The two messages that the main thread writes itself. */
#pragma once

#include "dataplane/base/device.h"
#include "protocol/ipc.h"

enum {
	BULLETIN_BYTES_MAX = sizeof(struct ipc_header) + sizeof(struct ipc_stats) +
			     CORES_MAX * sizeof(struct core_counters),
};

struct bytes write_hello(struct writer *writer, const struct config *config,
			 const struct device *device, uint64_t boot_id);

struct bytes write_stats(struct writer *writer, const struct config *config,
			 const struct device *device, const struct ipc_stats *stats);

/* Datagrams for a gateway's clients leave in bundles. */
#pragma once

#include "protocol/bundle.h"
#include "rooms/base/host.h"

struct bundles {
	bool are_in_use; /* a bundle has come, so a peer may have a route */
	uint8_t buffers[SEND_BATCH_MAX][BUNDLE_BYTES_MAX];
};

/* Replaces the batch's datagrams that have a route, which must be sealed. */
void bundles_pack(struct bundles *bundles, struct send_batch *batch);

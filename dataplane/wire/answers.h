/* What any host says on its link: ARP and ping. Each call returns the size of the frame to send. */
#pragma once

#include <stddef.h>

#include "dataplane/wire/headers.h"

/* These turn a request that classify() has passed into its answer, in place. */
size_t answer_arp(const struct station *station, uint8_t *frame);
size_t answer_ping(const struct station *station, uint8_t *frame);

/* A gratuitous ARP request, from which switches and neighbours learn where the address is now. */
size_t announce_address(const struct station *station, uint8_t *frame);

enum { PINGS_PER_S = 1000, PING_BURST = 50 };

/* `budget_us` starts at 0, and is the time up to which answers have been spent. */
bool ping_is_affordable(uint64_t *budget_us, uint64_t now_us);

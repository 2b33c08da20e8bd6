/*
 * What the workers have heard from the link. An ARP reply reaches one queue only, so this is shared
 * by all workers and the main thread. Each fact is one atomic word: nobody ever waits.
 */
#pragma once

#include <stdatomic.h>

#include "dataplane/net/headers.h"

enum ip_family { IPV4, IPV6, FAMILY_COUNT };

/* A gateway's word: its MAC in the first six bytes and this flag, or 0 while it is unknown. */
#define GATEWAY_HEARD (UINT64_C(1) << 63)

enum { MLD_VERSION_1 = 1, MLD_VERSION_2 = 2 };

struct neighbours {
	_Atomic uint64_t gateways[FAMILY_COUNT];
	/* These are taken, and reset to 0, by the main thread. */
	_Atomic uint64_t conflicts[FAMILY_COUNT]; /* the MAC of a host that claims our address */
	atomic_uint mld_query;                    /* the version of one that awaits a report */
};

static inline uint64_t mac_to_word(const uint8_t mac[MAC_BYTES])
{
	uint64_t word = 0;
	memcpy(&word, mac, MAC_BYTES);
	return word;
}

static inline void gateway_learn(struct neighbours *neighbours, enum ip_family family,
				 const uint8_t mac[MAC_BYTES])
{
	if (mac_to_word(mac))
		atomic_store(&neighbours->gateways[family], mac_to_word(mac) | GATEWAY_HEARD);
}

/* Leaves `mac` alone while the gateway's is unknown. */
static inline void gateway_look_up(const struct neighbours *neighbours, enum ip_family family,
				   uint8_t mac[MAC_BYTES])
{
	uint64_t word = atomic_load_explicit(&neighbours->gateways[family], memory_order_relaxed);
	if (word)
		memcpy(mac, &word, MAC_BYTES);
}

/* What a load asks of the settings, and what settings ask of the machine. */
#pragma once

#include "common/config.h"

enum { HUGEPAGE_MB = 2 };

struct load {
	uint32_t players, room_size, tick_hz;
	uint32_t history_kb, snapshot_kb; /* of each room */
};

struct limits {
	uint64_t max_rooms, max_players, history_mb;
};

uint64_t sizing_cores(const struct load *load);
struct limits sizing_limits(const struct load *load, unsigned cores);

/* The mbuf pools and DPDK's own structures. */
uint64_t sizing_dpdk_mb(const struct config *config);

/* What a bond's second port needs on its own NUMA node. */
uint64_t sizing_member_mb(const struct config *config);

/* The rooms' engines, in ordinary memory, once all of it has been touched. */
uint64_t sizing_engines_mb(const struct config *config);

/* What the rooms write with inputs of 16 bytes, before compression. */
uint64_t sizing_disk_mb_per_hour(const struct load *load);

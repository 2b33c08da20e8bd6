/* The host's cores, memory and counters. */
#pragma once

#include "common/config.h"
#include "nic-config/host.h"

#define CPUS "/sys/devices/system/cpu"

/* In the kernel's form, as in 0,2-5. */
struct text cores_format(const struct core_list *cores);

/* -1 if the machine doesn't say. */
int core_numa_node(unsigned core);
bool cores_are_siblings(unsigned one, unsigned other);

/* Chooses poll cores near `numa_node`, which may be -1. Gives fewer if there are no more. */
struct core_list cores_choose(unsigned count, int numa_node);

/* The online cores that don't poll. */
struct text cores_left_to_host(const struct core_list *polling);

/* Of one NUMA node, or of the whole machine if it is -1. 0 if unknown. */
uint64_t memory_total_mb(int numa_node);

/* What of the machine's memory the relay may take, after the system's, control's and Redis's. */
uint64_t memory_usable_mb(void);

/* Datagrams that the kernel has dropped for a bad checksum, ever. */
uint64_t udp_checksum_errors(void);

#include "dataplane/dpdk/pools.h"

#include <rte_mbuf.h>
#include <rte_mbuf_pool_ops.h>
#include <sys/mman.h>

#include "dataplane/base/device.h"

enum {
	CACHE_MBUFS = 256,
	/* What af_xdp keeps in its fill and completion rings, whatever the queue sizes. */
	DRIVER_SPARE_MBUFS = 4096,
	/* An mbuf's own struct, and what a pool puts around it. */
	OVERHEAD_BYTES = sizeof(struct rte_mbuf) + 256,
	HUGE_PAGE_BYTES = 2 * 1024 * 1024,
};

struct pool_shape {
	const char *name;
	unsigned count;
	uint16_t data_bytes;
};

/* A NIC may keep a whole transmit ring of sent mbufs for ever, each pinning a slice or a chunk. */
static struct pool_shape pool_shape_of(const struct config *config, struct ring_sizes rings,
				       enum pool_kind kind)
{
	unsigned cores = config->dataplane.cores.count;
	unsigned ports = config->dataplane.device.kind == DEVICE_BOND ? BOND_MEMBERS : 1;
	unsigned spare = ports * rings.tx + 2 * SEND_BATCH_MAX + 2 * CACHE_MBUFS;
	unsigned received = ports * rings.rx + HANDOFF_RING_SLOTS;
	unsigned pages = CHUNKS_PER_ROOM * share_of_core(config, config->dataplane.max_rooms);
	if (device_has_port(&config->dataplane.device, DEVICE_AF_XDP))
		received += ports * DRIVER_SPARE_MBUFS;

	if (kind == POOL_PACKETS)
		return (struct pool_shape){"packets", cores * (received + spare),
					   RTE_MBUF_DEFAULT_BUF_SIZE};
	if (kind == POOL_SLICES)
		return (struct pool_shape){"slices", cores * spare, 0};
	return (struct pool_shape){"chunks", cores * (pages + spare), LOG_PAGE_BYTES};
}

/*
 * DPDK's stand-in for hugepages is shared memory, which gets no transparent ones. Where no device
 * reads the mbufs by itself, private memory serves instead.
 */
static bool wants_private_memory(const struct config *config)
{
	const struct device_name *device = &config->dataplane.device;
	return !config->dataplane.hugepages && !device_has_port(device, DEVICE_PCI) &&
	       !device_has_port(device, DEVICE_AF_XDP);
}

size_t pools_eal_mb(const struct config *config)
{
	size_t bytes = 0;
	for (enum pool_kind kind = 0; kind < POOL_COUNT; kind++) {
		struct pool_shape shape = pool_shape_of(config, ring_sizes_wanted(config), kind);
		/* Twice, since an mbuf may not cross a page and a ring rounds its size up. */
		size_t each = wants_private_memory(config)
				      ? sizeof(void *)
				      : (size_t)OVERHEAD_BYTES + shape.data_bytes;
		bytes += 2 * each * shape.count;
	}
	return bytes >> 20;
}

static void unmap(struct rte_mempool_memhdr *memory, void *opaque)
{
	(void)opaque;
	munmap(memory->addr, memory->len);
}

static int populate_privately(struct rte_mempool *pool)
{
	size_t each = (size_t)pool->header_size + pool->elt_size + pool->trailer_size;
	size_t size = RTE_ALIGN_CEIL(each * (pool->size + 1), (size_t)HUGE_PAGE_BYTES);
	void *memory = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
	if (memory == MAP_FAILED)
		return -ENOMEM;
	madvise(memory, size, MADV_HUGEPAGE);
	int count = rte_mempool_populate_iova(pool, memory, RTE_BAD_IOVA, size, unmap, NULL);
	if (count <= 0)
		munmap(memory, size);
	return count;
}

static struct rte_mempool *create(struct pool_shape shape, bool private_memory, int numa_node)
{
	struct rte_pktmbuf_pool_private layout = {.mbuf_data_room_size = shape.data_bytes};
	struct rte_mempool *pool = rte_mempool_create_empty(
		shape.name, shape.count, sizeof(struct rte_mbuf) + shape.data_bytes, CACHE_MBUFS,
		sizeof layout, numa_node, private_memory ? RTE_MEMPOOL_F_NO_IOVA_CONTIG : 0);
	if (!pool)
		return NULL;
	rte_pktmbuf_pool_init(pool, &layout);
	if (rte_mempool_set_ops_byname(pool, rte_mbuf_best_mempool_ops(), NULL) ||
	    (private_memory ? populate_privately(pool) : rte_mempool_populate_default(pool)) <= 0) {
		rte_mempool_free(pool);
		return NULL;
	}
	rte_mempool_obj_iter(pool, rte_pktmbuf_init, NULL);
	return pool;
}

bool pools_create(struct pools *pools, const struct config *config, struct ring_sizes rings,
		  bool chains, int numa_node, struct error *error)
{
	for (enum pool_kind kind = 0; kind < (chains ? POOL_COUNT : POOL_SLICES); kind++) {
		struct pool_shape shape = pool_shape_of(config, rings, kind);
		pools->of[kind] = create(shape, wants_private_memory(config), numa_node);
		if (!pools->of[kind])
			return config_fail(
				config, CONFIG_dataplane_max_rooms, error,
				"no %zu MB for the pool of %s; %s, and see that DPDK's "
				"mempool-ring driver is installed",
				(size_t)shape.count * (OVERHEAD_BYTES + shape.data_bytes) >> 20,
				shape.name,
				config->dataplane.hugepages ? "lower it or reserve more hugepages "
							      "on the port's NUMA node"
							    : "lower it");
	}
	return true;
}

void pools_free(struct pools *pools)
{
	for (enum pool_kind kind = 0; kind < POOL_COUNT; kind++)
		rte_mempool_free(pools->of[kind]);
}

void pools_measure(const struct pools *pools, struct pool_use use[POOL_COUNT])
{
	for (enum pool_kind kind = 0; kind < POOL_COUNT && pools->of[kind]; kind++)
		use[kind] = (struct pool_use){pools->of[kind]->size,
					      rte_mempool_in_use_count(pools->of[kind])};
}

struct pool_use pools_total(const struct pools *pools)
{
	struct pool_use total = {0};
	for (enum pool_kind kind = 0; kind < POOL_COUNT && pools->of[kind]; kind++) {
		total.size += pools->of[kind]->size;
		total.in_use += rte_mempool_in_use_count(pools->of[kind]);
	}
	return total;
}

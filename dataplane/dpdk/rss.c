#include "dataplane/dpdk/rss.h"

#include <sodium.h>

enum { TABLE_ENTRIES_MAX = 2048, HASH_BITS = 32 };

struct rss {
	uint16_t port_id;
	struct rte_eth_dev_info info;
	uint8_t key[UINT8_MAX];
	struct rte_eth_rss_reta_entry64 table[TABLE_ENTRIES_MAX / RTE_ETH_RETA_GROUP_SIZE];
};

static void set_entry(struct rss *rss, unsigned entry, unsigned queue)
{
	struct rte_eth_rss_reta_entry64 *group = &rss->table[entry / RTE_ETH_RETA_GROUP_SIZE];
	group->mask |= UINT64_C(1) << entry % RTE_ETH_RETA_GROUP_SIZE;
	group->reta[entry % RTE_ETH_RETA_GROUP_SIZE] = (uint16_t)queue;
}

/* Gives a key of zeros, and a table in which `queues` take turns. */
static bool draft(struct rss *rss, uint16_t port_id, unsigned queues)
{
	*rss = (struct rss){.port_id = port_id};
	if (rte_eth_dev_info_get(port_id, &rss->info) || !rss_fields(&rss->info) ||
	    rss->info.reta_size < queues || rss->info.reta_size > TABLE_ENTRIES_MAX)
		return false;
	for (unsigned entry = 0; entry < rss->info.reta_size; entry++)
		set_entry(rss, entry, entry % queues);
	return true;
}

static bool write_key(struct rss *rss)
{
	struct rte_eth_rss_conf settings = {
		.rss_key = rss->key,
		.rss_key_len = rss->info.hash_key_size,
		.rss_hf = rss_fields(&rss->info),
	};
	return rte_eth_dev_rss_hash_update(rss->port_id, &settings) == 0;
}

static bool write_table(struct rss *rss)
{
	return rte_eth_dev_rss_reta_update(rss->port_id, rss->table, rss->info.reta_size) == 0;
}

static unsigned low_bits_reversed(unsigned number, unsigned bits)
{
	unsigned reversed = 0;
	for (unsigned i = 0; i < bits; i++)
		reversed = reversed << 1 | (number >> i & 1);
	return reversed;
}

/*
 * Toeplitz hashes two addresses and two ports, the destination port last. Bit j of the hash, from
 * the top, is the sum of each input bit i times key bit i + j. So one key bit copies the input
 * backwards into the hash, and the right one makes the table's index the port's low bits.
 */
bool rss_steer_by_port(uint16_t port_id, const struct netif *netif, enum ip_family family)
{
	uint64_t udp = family == IPV4 ? RTE_ETH_RSS_NONFRAG_IPV4_UDP : RTE_ETH_RSS_NONFRAG_IPV6_UDP;
	unsigned input_bits = 2 * (8 * (family == IPV4 ? IPV4_BYTES : IPV6_BYTES) + 16);
	struct rss rss;
	if (!draft(&rss, port_id, netif->port_count) || !(rss_fields(&rss.info) & udp) ||
	    !rte_is_power_of_2(rss.info.reta_size))
		return false;

	unsigned index_bits = rte_log2_u32(rss.info.reta_size);
	unsigned key_bit = input_bits - 1 + HASH_BITS - index_bits;
	rss.key[key_bit / 8] = 0x80 >> key_bit % 8;
	for (unsigned queue = 0; queue < netif->port_count; queue++)
		set_entry(&rss, low_bits_reversed(netif->first_port + queue, index_bits), queue);
	/* The table first: with the old key it does no harm, should the NIC refuse the new one. */
	return key_bit / 8 < rss.info.hash_key_size && write_table(&rss) && write_key(&rss);
}

bool rss_spread(uint16_t port_id, const struct netif *netif)
{
	struct rss rss;
	if (!draft(&rss, port_id, netif->port_count))
		return false;
	randombytes_buf(rss.key, sizeof rss.key);
	return write_table(&rss) && write_key(&rss);
}

bool rss_use_first_queue(uint16_t port_id)
{
	struct rss rss;
	return draft(&rss, port_id, 1) && write_table(&rss);
}

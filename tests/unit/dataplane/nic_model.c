#include "tests/unit/dataplane/nic_model.h"

#include <rte_flow.h>
#include <rte_thash.h>
#include <sodium.h>

#define WRAP(name) __typeof__(name) __real_##name, __wrap_##name
WRAP(rte_eth_dev_info_get);
WRAP(rte_eth_dev_adjust_nb_rx_tx_desc);
WRAP(rte_eth_dev_configure);
WRAP(rte_eth_rx_queue_setup);
WRAP(rte_eth_dev_start);
WRAP(rte_eth_dev_rss_hash_update);
WRAP(rte_eth_dev_rss_reta_update);
WRAP(rte_flow_create);
WRAP(rte_flow_destroy);

/* Internal to DPDK. */
void *rte_eth_dev_allocated(const char *name);

struct modelled_nic nic;

static struct rte_flow {
	uint16_t udp_port; /* 0 if there is no such rule */
} rules[FAMILY_COUNT][CORES_MAX];

static uint8_t seed[randombytes_SEEDBYTES];

static void fill_randomly(void *bytes, size_t size)
{
	sodium_increment(seed, sizeof seed);
	randombytes_buf_deterministic(bytes, size, seed);
}

void nic_model_begin(struct nic_model model)
{
	nic = (struct modelled_nic){.model = model};
	memset(rules, 0, sizeof rules);
	fill_randomly(nic.key, sizeof nic.key);
	for (unsigned entry = 0; entry < MODEL_TABLE_MAX; entry++)
		nic.table[entry] = entry % 2;
}

void *nic_model_device(void)
{
	char name[RTE_ETH_NAME_MAX_LEN];
	rte_eth_dev_get_name_by_port(nic.port_id, name);
	return rte_eth_dev_allocated(name);
}

int __wrap_rte_eth_dev_info_get(uint16_t id, struct rte_eth_dev_info *info)
{
	memset(info, 0, sizeof *info);
	if (rte_eth_dev_is_valid_port(id) && __real_rte_eth_dev_info_get(id, info))
		return -EIO;
	info->driver_name = nic.model.driver ?: "net_model";
	info->tx_offload_capa |= RTE_ETH_TX_OFFLOAD_IPV4_CKSUM | RTE_ETH_TX_OFFLOAD_UDP_CKSUM;
	info->flow_type_rss_offloads = nic.model.table_size ? RTE_ETH_RSS_IP | RTE_ETH_RSS_UDP : 0;
	info->reta_size = nic.model.table_size;
	info->hash_key_size = MODEL_KEY_BYTES;
	info->speed_capa = nic.model.speeds;
	return 0;
}

int __wrap_rte_eth_dev_adjust_nb_rx_tx_desc(uint16_t id, uint16_t *rx, uint16_t *tx)
{
	uint16_t most = nic.model.descriptors_max ?: UINT16_MAX;
	(void)id;
	*rx = RTE_MAX(RTE_MIN(*rx, most), nic.model.descriptors_min);
	*tx = RTE_MAX(RTE_MIN(*tx, most), nic.model.descriptors_min);
	return 0;
}

int __wrap_rte_eth_dev_configure(uint16_t id, uint16_t rx_queues, uint16_t tx_queues,
				 const struct rte_eth_conf *settings)
{
	nic.port_id = id;
	nic.settings = *settings;
	return __real_rte_eth_dev_configure(id, rx_queues, tx_queues, &(struct rte_eth_conf){0});
}

int __wrap_rte_eth_rx_queue_setup(uint16_t id, uint16_t queue, uint16_t descriptors, unsigned node,
				  const struct rte_eth_rxconf *settings, struct rte_mempool *pool)
{
	if (nic.model.needs_power_of_two && !rte_is_power_of_2(descriptors))
		return -EINVAL;
	nic.rx_descriptors = descriptors;
	nic.drops_when_full = settings && settings->rx_drop_en;
	return __real_rte_eth_rx_queue_setup(id, queue, descriptors, node, settings, pool);
}

static bool is_refused(const struct rte_mbuf *packet)
{
	const struct rte_udp_hdr *udp = rte_pktmbuf_mtod_offset(packet, struct rte_udp_hdr *,
								packet->l2_len + packet->l3_len);
	return (nic.model.refuses_ipv6_offload && packet->ol_flags & RTE_MBUF_F_TX_IPV6) ||
	       (nic.model.refused_port && udp->dst_port == htobe16(nic.model.refused_port));
}

static uint16_t prepare(void *queue, struct rte_mbuf **packets, uint16_t count)
{
	uint16_t taken = 0;
	(void)queue;
	while (taken < count && !is_refused(packets[taken]))
		taken++;
	return taken;
}

int __wrap_rte_eth_dev_start(uint16_t id)
{
	int status = __real_rte_eth_dev_start(id);
	rte_eth_fp_ops[id].tx_pkt_prepare = prepare;
	return status;
}

int __wrap_rte_eth_dev_rss_hash_update(uint16_t id, struct rte_eth_rss_conf *settings)
{
	(void)id;
	if (nic.model.refuses_key || settings->rss_key_len != MODEL_KEY_BYTES)
		return -ENOTSUP;
	if (!nic.model.ignores_key)
		memcpy(nic.key, settings->rss_key, MODEL_KEY_BYTES);
	return 0;
}

int __wrap_rte_eth_dev_rss_reta_update(uint16_t id, struct rte_eth_rss_reta_entry64 *groups,
				       uint16_t size)
{
	(void)id;
	if (size != nic.model.table_size)
		return -EINVAL;
	for (unsigned entry = 0; entry < size; entry++)
		if (groups[entry / 64].mask >> entry % 64 & 1)
			nic.table[entry] = groups[entry / 64].reta[entry % 64];
	return 0;
}

struct rte_flow *__wrap_rte_flow_create(uint16_t id, const struct rte_flow_attr *attributes,
					const struct rte_flow_item pattern[],
					const struct rte_flow_action actions[],
					struct rte_flow_error *error)
{
	enum ip_family family = pattern[1].type == RTE_FLOW_ITEM_TYPE_IPV4 ? IPV4 : IPV6;
	const struct rte_flow_item_udp *udp = pattern[2].spec, *mask = pattern[2].mask;
	uint16_t queue = ((const struct rte_flow_action_queue *)actions[0].conf)->index;
	enum model_rules kind = nic.model.rules;
	(void)id;
	error->message = "Not supported";
	if (kind == RULES_NONE || !attributes->ingress || mask->hdr.dst_port != UINT16_MAX ||
	    (kind == RULES_BUT_FIRST_QUEUE && !queue) ||
	    (kind == RULES_WITH_IPV4_MASK && (family == IPV6 || !pattern[1].mask)))
		return NULL;
	rules[family][queue].udp_port = be16toh(udp->hdr.dst_port);
	return &rules[family][queue];
}

int __wrap_rte_flow_destroy(uint16_t id, struct rte_flow *rule, struct rte_flow_error *error)
{
	(void)id, (void)error;
	rule->udp_port = 0;
	return 0;
}

unsigned nic_model_rule_count(void)
{
	unsigned count = 0;
	for (unsigned queue = 0; queue < CORES_MAX; queue++)
		count += (rules[IPV4][queue].udp_port != 0) + (rules[IPV6][queue].udp_port != 0);
	return count;
}

unsigned nic_model_queue(enum ip_family family, uint16_t udp_port)
{
	for (unsigned queue = 0; queue < CORES_MAX && !nic.model.ignores_rules; queue++)
		if (rules[family][queue].udp_port == udp_port)
			return queue;
	if (!nic.model.table_size)
		return 0;
	uint32_t words[RTE_THASH_V6_L4_LEN];
	unsigned count = family == IPV4 ? RTE_THASH_V4_L4_LEN : RTE_THASH_V6_L4_LEN;
	uint32_t key[MODEL_KEY_BYTES / 4];
	memcpy(key, nic.key, sizeof key);
	fill_randomly(words, sizeof words);
	words[count - 1] = words[count - 1] << 16 | udp_port;
	return nic.table[rte_softrss(words, count, (uint8_t *)key) % nic.model.table_size];
}

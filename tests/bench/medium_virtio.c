/*
 * DPDK's real virtio driver, on a virtio_user port. The device's side is a net_vhost port, which
 * the players work on the other processor. So the relay pays for descriptors, chains and late
 * frees, and every packet that it touches was last in another cache.
 */
#include <rte_bus_vdev.h>
#include <rte_ethdev.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <unistd.h>

#include "tests/bench/medium.h"
#include "tests/bench/threads.h"

#ifndef MADV_COLLAPSE
#define MADV_COLLAPSE 25
#endif

enum {
	BURST = 32,
	QUEUE_SIZE = 4096,
	HOST_MBUFS = 1023,
	HOST_CACHE = 128,
	BASE_MB = 128,
	LINK_WAIT_MS = 5000
};

const char MEDIUM_PROGRAM[] = "bench-virtio";
const char MEDIUM_SUMMARY[] = "Measures a player-tick in the poll loop, on DPDK's virtio driver.";

static struct rig *relay;
static uint16_t host_port;
static struct rte_mbuf *unsent[BURST];
static uint16_t unsent_count;
static char folder[] = "/tmp/tickrelay-XXXXXX";

/* What the players' thread is to do. It clears `work` when that is done. */
static struct {
	_Alignas(CACHE_LINE_BYTES) void (*_Atomic work)(void *);
	void *argument;
	bool stopping;
	pthread_t thread;
} players;

static void *run_players(void *unused)
{
	rte_thread_register();
	while (!players.stopping) {
		while (!players.work)
			rte_pause();
		players.work(players.argument);
		players.work = NULL;
	}
	return unused;
}

void medium_as_players(void (*work)(void *), void *argument)
{
	players.argument = argument;
	players.work = work;
	while (players.work)
		rte_pause();
}

/* The device must see the mbufs, so they are in shared memory. This gives it a server's page size.
 */
static int use_huge_pages(const struct rte_memseg_list *list, void *unused)
{
	(void)unused;
	if (list->memseg_arr.count && madvise(list->base_va, list->len, MADV_POPULATE_WRITE) == 0)
		madvise(list->base_va, list->len, MADV_COLLAPSE);
	return 0;
}

static void start_dpdk(const struct config *config)
{
	char cores[32], memory[32];
	snprintf(cores, sizeof cores, "--lcores=0@%d", sched_getcpu());
	snprintf(memory, sizeof memory, "-m%zu", BASE_MB + pools_eal_mb(config) / 2 * 2);
	const char *arguments[] = {
		MEDIUM_PROGRAM, cores,         memory,           "--no-huge",
		"--no-pci",     "--no-shconf", "--no-telemetry", "--log-level=*:error"};
	REQUIRE(mkdtemp(folder) && !setenv("RUNTIME_DIRECTORY", folder, true));
	REQUIRE(rte_eal_init(RTE_DIM(arguments), (char **)arguments) >= 0);
	rte_memseg_list_walk(use_huge_pages, NULL);
}

static uint16_t add_port(const char *name, const char *key, const char *more)
{
	char arguments[128];
	uint16_t port;
	snprintf(arguments, sizeof arguments, "%s=%s/vhost.sock%s", key, folder, more);
	REQUIRE(rte_vdev_init(name, arguments) == 0 &&
		rte_eth_dev_get_port_by_name(name, &port) == 0);
	return port;
}

static void open_host_port(struct rig *rig)
{
	rig->hosts_pool = rte_pktmbuf_pool_create("hosts", HOST_MBUFS, HOST_CACHE, 0,
						  RTE_MBUF_DEFAULT_BUF_SIZE, SOCKET_ID_ANY);
	host_port = add_port("net_vhost0", "iface", "");
	REQUIRE(rig->hosts_pool &&
		!rte_eth_dev_configure(host_port, 1, 1, &(struct rte_eth_conf){0}));
	REQUIRE(!rte_eth_rx_queue_setup(host_port, 0, QUEUE_SIZE, SOCKET_ID_ANY, NULL,
					rig->hosts_pool));
	REQUIRE(!rte_eth_tx_queue_setup(host_port, 0, QUEUE_SIZE, SOCKET_ID_ANY, NULL));
	REQUIRE(!rte_eth_dev_start(host_port));
}

static void await_link(void)
{
	struct rte_eth_link link = {0};
	for (unsigned ms = 0; !rte_eth_link_get_nowait(host_port, &link) && !link.link_status;
	     ms++) {
		REQUIRE(ms < LINK_WAIT_MS);
		usleep(US_PER_MS);
	}
}

void medium_open(struct rig *rig, const struct options *options)
{
	REQUIRE(options->cores == 1 && !options->real_time && !options->forge);
	relay = rig;
	/* As a PCI device does, it reads the mbufs by itself. */
	rig->config.dataplane.device = (struct device_name){
		.kind = DEVICE_PCI, .port_count = 1, .ports = {{.kind = DEVICE_PCI}}};
	rig->prefault = true;
	start_dpdk(&rig->config);
	open_host_port(rig);
	rig_start_on(rig, add_port("virtio_user0", "path", ",queue_size=4096"));
	await_link();
	players.thread = start_second_thread(run_players, NULL);
}

static void stop(void *unused)
{
	(void)unused;
	players.stopping = true;
}

void medium_close(struct rig *rig)
{
	char path[sizeof folder + 16];
	medium_as_players(stop, NULL);
	pthread_join(players.thread, NULL);
	REQUIRE(rig->device->close(rig->device));
	REQUIRE(!rte_eth_dev_stop(host_port) && !rte_eth_dev_close(host_port));
	for (snprintf(path, sizeof path, "%s/dpdk/rte", folder); strlen(path) >= strlen(folder);
	     *strrchr(path, '/') = '\0')
		rmdir(path);
}

void medium_send(unsigned core, uint32_t player, struct bytes datagram)
{
	unsent[unsent_count++] = rig_packet(relay, player, core, datagram);
	if (unsent_count == BURST)
		medium_flush();
}

void medium_flush(void)
{
	REQUIRE(rte_eth_tx_burst(host_port, 0, unsent, unsent_count) == unsent_count);
	unsent_count = 0;
}

uint64_t medium_deliver(struct load_generator *generator, struct stopwatch *watch)
{
	struct rte_mbuf *sent[BURST];
	(void)watch;
	for (uint16_t count; (count = rte_eth_rx_burst(host_port, 0, sent, BURST));) {
		for (unsigned i = 0; i < count; i++) {
			struct bytes frame = {rte_pktmbuf_mtod(sent[i], uint8_t *),
					      sent[i]->data_len};
			load_receive(generator, rig_host_of(sent[i]),
				     (struct bytes){frame.data + FRAME_HEADERS_BYTES,
						    frame.size - FRAME_HEADERS_BYTES});
		}
		rte_pktmbuf_free_bulk(sent, count);
	}
	return 0;
}

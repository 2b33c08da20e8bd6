/*
 * The kernel's network: loopback, or a veth between two namespaces. Each player has an address of
 * its own, but all share one socket, which makes delivery as cheap for the relay as it can be.
 */
#include <arpa/inet.h>
#include <fcntl.h>
#include <stdlib.h>
#include <unistd.h>

#include "dataplane/dpdk/device.h"
#include "dataplane/socket/device.h"
#include "tests/bench/medium.h"

enum { BATCH = 64, BUFFER_BYTES = 16 * 1024 * 1024, PLAYERS_ADDRESSES = 1 << 16 };

const char MEDIUM_PROGRAM[] = "bench-kernel";
const char MEDIUM_SUMMARY[] = "Measures a player-tick in the poll loop, through the kernel.";

struct letter {
	struct iovec vector;
	_Alignas(struct cmsghdr) uint8_t control[CMSG_SPACE(sizeof(struct in_pktinfo))];
	uint8_t data[DATAGRAM_BYTES_MAX];
};

static struct letter letters[BATCH];
static struct mmsghdr messages[BATCH];
static unsigned unsent;
static int players_socket;
static uint32_t first_player_ip;
static struct sockaddr_in relay_address = {.sin_family = AF_INET};

static void set_option(int level, int name, int value)
{
	setsockopt(players_socket, level, name, &value, sizeof value);
}

static void open_socket_in(const char *netns)
{
	int home = open("/proc/self/ns/net", O_RDONLY), away = open(netns, O_RDONLY);
	REQUIRE(home >= 0 && away >= 0 && setns(away, CLONE_NEWNET) == 0);
	players_socket = socket(AF_INET, SOCK_DGRAM, 0);
	REQUIRE(setns(home, CLONE_NEWNET) == 0);
	close(home);
	close(away);
}

static void open_players_socket(const char *netns)
{
	if (netns) {
		open_socket_in(netns);
	} else {
		players_socket = socket(AF_INET, SOCK_DGRAM, 0);
		REQUIRE(!setsockopt(players_socket, SOL_SOCKET, SO_BINDTODEVICE, "lo",
				    sizeof "lo"));
	}
	first_player_ip = ntohl(inet_addr(netns ? "198.19.0.0" : "127.1.0.0"));
	set_option(IPPROTO_IP, IP_PKTINFO, true);
	set_option(SOL_SOCKET, SO_RCVBUF, BUFFER_BYTES);
	set_option(SOL_SOCKET, SO_RCVBUFFORCE, BUFFER_BYTES);
}

static struct device *open_af_xdp(struct config *config, const char *interface, struct error *error)
{
	char name[CONFIG_TEXT_BYTES];
	snprintf(name, sizeof name, "af_xdp:%s", interface);
	if (!config_read_device(&config->dataplane.device, (struct config_value){.text = name},
				error))
		return NULL;
	snprintf(config->node.run_dir, sizeof config->node.run_dir, "/tmp/tickrelay-XXXXXX");
	REQUIRE(mkdtemp(config->node.run_dir));
	struct device *device = dpdk_device_open(config, error);
	rmdir(config->node.run_dir);
	relay_address.sin_port = htons(config->dataplane.udp_port);
	return device;
}

static struct device *open_on_free_port(struct config *config, struct error *error)
{
	config->dataplane.udp_port = 0;
	config->lines[CONFIG_dataplane_address] = 1;
	struct device *device = socket_device_open(config, error);
	socklen_t size = sizeof relay_address;
	REQUIRE(!device || !getsockname(device->queues[0]->descriptors[0],
					(struct sockaddr *)&relay_address, &size));
	return device;
}

void medium_open(struct rig *rig, const struct options *options)
{
	REQUIRE(options->cores == 1 && !options->real_time);
	REQUIRE(options->workload.rooms * options->workload.seats <= PLAYERS_ADDRESSES);
	REQUIRE(!options->af_xdp || options->players_netns);
	open_players_socket(options->players_netns);
	struct config *config = &rig->config;
	if (!options->players_netns)
		inet_pton(AF_INET, "127.0.0.1", config->dataplane.address.ip);
	memcpy(&relay_address.sin_addr, config->dataplane.address.ip, sizeof(struct in_addr));

	struct error error;
	rig->device = options->af_xdp ? open_af_xdp(config, options->af_xdp, &error)
				      : open_on_free_port(config, &error);
	if (!rig->device || !worker_open(&rig->workers[0], rig->device->queues[0], &error))
		rig_abort(error.text, __FILE__, __LINE__);
	struct config prefaulting = *config;
	prefaulting.dataplane.hugepages = true;
	prefaulting.lines[CONFIG_dataplane_hugepages] = 1;
	REQUIRE(worker_start_engine(&rig->workers[0], 0, &prefaulting, &rig->keys, rig->now_us));
	rig->workers[0].control_listens = true;
}

void medium_close(struct rig *rig)
{
	close(players_socket);
	REQUIRE(rig->device->close(rig->device));
}

static struct msghdr *prepare(unsigned index, size_t size)
{
	struct letter *letter = &letters[index];
	letter->vector = (struct iovec){letter->data, size};
	messages[index].msg_hdr = (struct msghdr){
		.msg_iov = &letter->vector,
		.msg_iovlen = 1,
		.msg_control = letter->control,
		.msg_controllen = sizeof letter->control,
	};
	return &messages[index].msg_hdr;
}

void medium_as_players(void (*work)(void *), void *argument)
{
	work(argument);
}

void medium_send(unsigned core, uint32_t player, struct bytes datagram)
{
	(void)core;
	struct msghdr *message = prepare(unsent, datagram.size);
	message->msg_name = &relay_address;
	message->msg_namelen = sizeof relay_address;
	memcpy(letters[unsent].data, datagram.data, datagram.size);

	struct in_pktinfo source = {.ipi_spec_dst.s_addr = htonl(first_player_ip + player)};
	struct cmsghdr *control = message->msg_control;
	control->cmsg_len = CMSG_LEN(sizeof source);
	control->cmsg_level = IPPROTO_IP;
	control->cmsg_type = IP_PKTINFO;
	memcpy(CMSG_DATA(control), &source, sizeof source);
	if (++unsent == BATCH)
		medium_flush();
}

void medium_flush(void)
{
	REQUIRE(!unsent || sendmmsg(players_socket, messages, unsent, 0) == (int)unsent);
	unsent = 0;
}

uint64_t medium_deliver(struct load_generator *generator, struct stopwatch *watch)
{
	(void)watch;
	for (int count = BATCH; count == BATCH;) {
		for (unsigned i = 0; i < BATCH; i++)
			prepare(i, DATAGRAM_BYTES_MAX);
		count = recvmmsg(players_socket, messages, BATCH, MSG_DONTWAIT, NULL);
		for (int i = 0; i < count; i++) {
			struct in_pktinfo to;
			memcpy(&to, CMSG_DATA((struct cmsghdr *)letters[i].control), sizeof to);
			load_receive(generator, ntohl(to.ipi_addr.s_addr) - first_player_ip,
				     (struct bytes){letters[i].data, messages[i].msg_len});
		}
	}
	return 0;
}

#include "cli/dev/settings.h"

#include <arpa/inet.h>
#include <errno.h>
#include <ifaddrs.h>
#include <net/if.h>
#include <sched.h>
#include <sodium.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

#include "common/socket_name.h"
#include "control/base/memory.h"

/* Of the range that is set aside for tests. The tap's own side is for its user to set up. */
#define TAP_ADDRESS "198.18.0.2/24"

enum { USUAL_RELAY_PORT = 7700, USUAL_GATEWAY_PORT = 7780, USUAL_STATUS_PORT = 8780 };
enum { PORT_TRIES = 64, PORTS_EACH = 5 };

/* Ports stay bound until all are chosen, so that none is chosen twice. */
struct ports {
	int sockets[2 * (1 + PORTS_EACH * DEV_NODES_MAX)];
	unsigned count;
	bool failed;
};

static int bind_to(int type, struct sockaddr_in *name)
{
	int descriptor = socket(AF_INET, type | SOCK_CLOEXEC, 0);
	if (descriptor < 0)
		return -1;
	socket_set(descriptor, SOL_SOCKET, SO_REUSEADDR, type == SOCK_STREAM);
	if (bind(descriptor, (struct sockaddr *)name, sizeof *name) == 0 &&
	    getsockname(descriptor, (struct sockaddr *)name, &(socklen_t){sizeof *name}) == 0)
		return descriptor;
	close(descriptor);
	return -1;
}

/* One that is free for both TCP and UDP: `usual` if it is. */
static unsigned choose_port(struct ports *ports, uint16_t usual)
{
	for (unsigned tried = 0; tried < PORT_TRIES; tried++) {
		struct sockaddr_in name = {.sin_family = AF_INET,
					   .sin_port = htons(tried ? 0 : usual)};
		int udp = bind_to(SOCK_DGRAM, &name);
		int tcp = udp < 0 ? -1 : bind_to(SOCK_STREAM, &name);
		if (tcp >= 0) {
			ports->sockets[ports->count++] = udp;
			ports->sockets[ports->count++] = tcp;
			return ntohs(name.sin_port);
		}
		if (udp >= 0)
			close(udp);
	}
	ports->failed = true;
	return 0;
}

/* The first node has the port that was asked for, which may well be the usual one. */
static unsigned choose_port_or(struct ports *ports, unsigned asked, unsigned node, uint16_t usual)
{
	return asked && !node ? asked : choose_port(ports, node ? 0 : usual);
}

/* The first IPv4 address of an interface that has a link. */
static bool find_lan_address(char host[INET_ADDRSTRLEN], struct error *error)
{
	struct ifaddrs *all = NULL, *at;
	getifaddrs(&all);
	for (at = all; at; at = at->ifa_next)
		if (at->ifa_addr && at->ifa_addr->sa_family == AF_INET &&
		    (at->ifa_flags & (IFF_RUNNING | IFF_LOOPBACK)) == IFF_RUNNING)
			break;
	bool found = at && inet_ntop(AF_INET, &((struct sockaddr_in *)at->ifa_addr)->sin_addr, host,
				     INET_ADDRSTRLEN);
	freeifaddrs(all);
	return found ||
	       fail(error, "--lan: no interface has a link and an IPv4 address; connect one");
}

struct secret_text {
	char text[2 * KEY_BYTES + 1];
};

static struct secret_text new_secret(size_t size)
{
	uint8_t bytes[KEY_BYTES];
	struct secret_text secret;
	randombytes_buf(bytes, size);
	sodium_bin2hex(secret.text, sizeof secret.text, bytes, size);
	return secret;
}

/* Other users of the machine can reach its port, so it has a password. */
static bool write_redis(struct dev_settings *settings, struct ports *ports, struct error *error)
{
	struct secret_text password = new_secret(KEY_BYTES / 2);
	unsigned port = choose_port(ports, 0);
	format_into(settings->redis_url, sizeof settings->redis_url,
		    "redis://default:%s@127.0.0.1:%u", password.text, port);
	return dev_file_write(dev_path(DEV_REDIS_URL_FILE), error, "%s\n", settings->redis_url) &&
	       dev_file_write(dev_path("redis.conf"), error,
			      "bind 127.0.0.1\nport %u\nrequirepass %s\nsave \"\"\ndir \"%s\"\n"
			      "unixsocket redis.sock\n",
			      port, password.text, dev_path(".").text);
}

/* The last two that this process may use. */
static void name_cores(char *text, size_t size)
{
	cpu_set_t allowed;
	int before = -1;
	sched_getaffinity(0, sizeof allowed, &allowed);
	for (int cpu = 0; cpu < CPU_SETSIZE; cpu++) {
		if (!CPU_ISSET(cpu, &allowed))
			continue;
		if (before < 0)
			format_into(text, size, "%d", cpu);
		else
			format_into(text, size, "%d,%d", before, cpu);
		before = cpu;
	}
}

/* An impaired relay listens on loopback, behind a proxy at its public address. */
static char *device_lines(const struct dev_options *options, const char *host, struct ports *ports)
{
	char cores[32];
	if (options->tap) {
		name_cores(cores, sizeof cores);
		return allocate_text("device = tap:%s\ncores = %s\naddress = " TAP_ADDRESS "\n",
				     options->tap, cores);
	}
	unsigned port = choose_port(ports, USUAL_RELAY_PORT);
	if (!impairs(&options->impairment))
		return allocate_text("device = socket\naddress = %s\nudp_port = %u\n", host, port);
	return allocate_text("device = socket\naddress = 127.0.0.1\nudp_port = %u\n"
			     "public_address = %s:%u\n",
			     choose_port(ports, 0), host, port);
}

static bool write_node(struct dev_settings *settings, const struct dev_options *options,
		       unsigned index, const char *host, struct ports *ports, struct error *error)
{
	struct dev_path folder = dev_path("relay-%u", index + 1);
	struct dev_path *path = &settings->nodes[index].path;
	unsigned gateway = choose_port_or(ports, options->gateway_port, index, USUAL_GATEWAY_PORT);
	unsigned status = choose_port_or(ports, options->status_port, index, USUAL_STATUS_PORT);
	char *device = device_lines(options, host, ports);

	*path = dev_path("relay-%u/tickrelay.conf", index + 1);
	mkdir(folder.text, S_IRWXU);
	bool written = dev_file_write(
		*path, error,
		"[node]\nname = relay-%u\nrun_dir = .\ndata_dir = \"%s/relay-%u\"\n"
		"secret_file = ../fleet.key\n"
		"[dataplane]\n%shugepages = no\nidle_sleep = yes\n"
		"max_rooms = 512\nmax_players = 8192\nhistory_mb = 1024\n"
		"[redis]\nurl = %s\n"
		"[status]\nlisten = 127.0.0.1:%u\n"
		"[replays]\nwriters = 1\nmax_mb = %u\n"
		"[gateway]\nbind = %s:%u\npublic_url = ws://%s:%u\nstatus_listen = 127.0.0.1:%u\n"
		"state_dir = gateway\nthreads = 1\nmax_connections = 512\n",
		index + 1, options->data_dir ?: "..", index + 1, device, settings->redis_url,
		status, options->data_dir ? 0 : 256, host, gateway, host, gateway,
		choose_port(ports, 0));
	free(device);
	if (ports->failed)
		return fail(error, "cannot find a free port: %s", strerror(errno));
	return written &&
	       config_load(&settings->nodes[index].config, path->text, CONFIG_FOR_CONTROL, error);
}

bool dev_settings_write(struct dev_settings *settings, const struct dev_options *options,
			struct error *error)
{
	char host[INET_ADDRSTRLEN] = "127.0.0.1";
	struct ports ports = {0};
	bool written =
		(!options->lan || find_lan_address(host, error)) &&
		dev_file_write(dev_path("fleet.key"), error, "%s\n", new_secret(KEY_BYTES).text) &&
		write_redis(settings, &ports, error);
	for (unsigned i = 0; written && i < options->node_count; i++)
		written = write_node(settings, options, i, host, &ports, error);
	while (ports.count)
		close(ports.sockets[--ports.count]);
	return written;
}

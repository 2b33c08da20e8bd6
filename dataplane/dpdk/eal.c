#include "dataplane/dpdk/eal.h"

#include <net/if.h>
#include <rte_eal.h>
#include <rte_errno.h>
#include <rte_ethdev.h>
#include <signal.h>
#include <stdarg.h>
#include <stdlib.h>
#include <unistd.h>

#include "common/log.h"
#include "dataplane/device.h"
#include "dataplane/dpdk/pools.h"

enum {
	OPTIONS_MAX = 16,
	OPTION_BYTES = 128,
	/* Rings, queues and the pools' bookkeeping. */
	BASE_MB = 64,
	AF_PACKET_FRAMES = 4096,
};

struct options {
	int count;
	char *list[OPTIONS_MAX + 1];
	char text[OPTIONS_MAX][OPTION_BYTES];
};

__attribute__((format(printf, 2, 3))) static void add(struct options *options, const char *format,
						      ...)
{
	char *text = options->text[options->count];
	va_list arguments;
	va_start(arguments, format);
	vsnprintf(text, OPTION_BYTES, format, arguments);
	va_end(arguments);
	options->list[options->count++] = text;
}

static void add_device(struct options *options, const struct config *config)
{
	const char *name = config->dataplane.device.name;
	unsigned queues = config->dataplane.cores.count;
	enum device_kind kind = config->dataplane.device.kind;
	if (kind == DEVICE_PCI)
		add(options, "-a%s", name);
	else
		add(options, "--no-pci");

	if (kind == DEVICE_TAP)
		add(options, "--vdev=net_tap0,iface=%s", name);
	if (kind == DEVICE_AF_PACKET)
		add(options, "--vdev=net_af_packet0,iface=%s,qpairs=%u,framecnt=%u", name, queues,
		    AF_PACKET_FRAMES);
	if (kind == DEVICE_AF_XDP)
		add(options, "--vdev=net_af_xdp0,iface=%s,queue_count=%u", name, queues);
}

static void add_memory(struct options *options, const struct config *config)
{
	if (config->dataplane.hugepages) {
		add(options, "--in-memory");
		return;
	}
	add(options, "--no-huge");
	add(options, "--no-shconf");
	add(options, "-m%zu", BASE_MB + pools_eal_mb(config));
}

static ssize_t relay_log(void *cookie, const char *text, size_t size)
{
	(void)cookie;
	size_t length = size;
	while (length && text[length - 1] == '\n')
		length--;
	if (length)
		log_info("dpdk: %.*s", (int)length, text);
	return (ssize_t)size;
}

/* tap would take a free real-time signal and have it raised for every packet. */
static void deny_tap_its_signal(void)
{
	for (int number = SIGRTMIN; number <= SIGRTMAX; number++)
		signal(number, SIG_IGN);
}

/* DPDK makes a folder for itself even when it is told to put nothing there. */
static void remove_runtime_folders(const char *run_dir)
{
	char path[2 * CONFIG_PATH_BYTES];
	snprintf(path, sizeof path, "%s/dpdk/rte", run_dir);
	rmdir(path);
	*strrchr(path, '/') = '\0';
	rmdir(path);
}

bool eal_start(const struct config *config, struct error *error)
{
	static struct options options;
	add(&options, "tickrelay-dataplane");
	add(&options, "--lcores=0@%d", sched_getcpu());
	add(&options, "--no-telemetry");
	/* tap calls it an error that it can't steer, or has no secondary process to tell. */
	add(&options, "--log-level=pmd.net.tap:critical");
	add_memory(&options, config);
	add_device(&options, config);

	rte_openlog_stream(fopencookie(NULL, "w", (cookie_io_functions_t){.write = relay_log}));
	rte_log_set_global_level(RTE_LOG_WARNING);
	deny_tap_its_signal();
	setenv("RUNTIME_DIRECTORY", config->node.run_dir, true);

	cpu_set_t cpus;
	sched_getaffinity(0, sizeof cpus, &cpus);
	int status = rte_eal_init(options.count, options.list);
	int cause = rte_errno;
	sched_setaffinity(0, sizeof cpus, &cpus);
	remove_runtime_folders(config->node.run_dir);
	if (status >= 0)
		return true;
	if (config->dataplane.hugepages && (cause == EACCES || cause == ENOMEM))
		return config_fail(config, CONFIG_dataplane_hugepages, error,
				   "DPDK found none that it may use; reserve some "
				   "(sysctl vm.nr_hugepages), or set hugepages = no");
	return config_fail(config, CONFIG_dataplane_device, error,
			   "DPDK did not start: %s; see its messages above", rte_strerror(cause));
}

bool eal_find_port(const struct config *config, uint16_t *port_id, struct error *error)
{
	static const char *const MENDS[] = {
		[DEVICE_PCI] = "bind it to vfio-pci, and install DPDK's driver for it",
		[DEVICE_TAP] = "a tap needs CAP_NET_ADMIN, /dev/net/tun and a name that is free",
		[DEVICE_AF_PACKET] = "af_packet needs CAP_NET_RAW, and memory to lock (ulimit -l)",
		[DEVICE_AF_XDP] =
			"af_xdp needs root, DPDK's af-xdp driver, and a queue for each core",
	};
	*port_id = rte_eth_find_next(0);
	if (*port_id < RTE_MAX_ETHPORTS)
		return true;
	const struct device_name *device = &config->dataplane.device;
	return config_fail(config, CONFIG_dataplane_device, error, "DPDK cannot open %s; %s",
			   device->name, MENDS[device->kind]);
}

void eal_stop(void)
{
	rte_eal_cleanup();
}

bool dpdk_device_check(const struct config *config, struct error *error)
{
	const struct device_name *device = &config->dataplane.device;
	if (config->lines[CONFIG_dataplane_address6])
		return config_fail(
			config, CONFIG_dataplane_address6, error,
			"a DPDK port speaks only IPv4; remove it, or use device = socket");

	char path[64];
	snprintf(path, sizeof path, "/sys/bus/pci/devices/%s", device->name);
	if (device->kind == DEVICE_PCI && access(path, F_OK))
		return config_fail(config, CONFIG_dataplane_device, error,
				   "there is no PCI device %s; lspci -D lists them", device->name);

	bool borrows_interface = device->kind == DEVICE_AF_PACKET || device->kind == DEVICE_AF_XDP;
	if (borrows_interface && !if_nametoindex(device->name))
		return config_fail(config, CONFIG_dataplane_device, error,
				   "there is no interface %s; ip link lists them", device->name);
	return true;
}

#include "dataplane/dpdk/eal.h"

#include <assert.h>
#include <net/if.h>
#include <rte_eal.h>
#include <rte_errno.h>
#include <rte_ethdev.h>
#include <signal.h>
#include <stdarg.h>
#include <stdlib.h>
#include <unistd.h>

#include "common/log.h"
#include "dataplane/dpdk/device.h"
#include "dataplane/dpdk/hugepages.h"
#include "dataplane/dpdk/pools.h"
#include "dataplane/dpdk/sysfs.h"

enum {
	OPTIONS_MAX = 16,
	OPTION_BYTES = 128 + sizeof(config_arguments),
	/* Rings, queues and the pools' bookkeeping. */
	BASE_MB = 64,
	AF_PACKET_FRAMES = 4096,
	VENDOR_MELLANOX = 0x15b3,
};

struct eal_options {
	int count;
	char *list[OPTIONS_MAX + 1];
	char text[OPTIONS_MAX][OPTION_BYTES];
};

__attribute__((format(printf, 2, 3))) static void add(struct eal_options *options,
						      const char *format, ...)
{
	assert(options->count < OPTIONS_MAX);
	char *text = options->text[options->count];
	va_list arguments;
	va_start(arguments, format);
	vsnprintf(text, OPTION_BYTES, format, arguments);
	va_end(arguments);
	options->list[options->count++] = text;
}

/* DPDK knows a PCI device by its address, and a virtual one by its driver and a number. */
static const char *dpdk_name(const struct device_name *device, unsigned index,
			     char name[RTE_ETH_NAME_MAX_LEN])
{
	static const char *const DRIVERS[] = {
		[DEVICE_TAP] = "net_tap",
		[DEVICE_AF_PACKET] = "net_af_packet",
		[DEVICE_AF_XDP] = "net_af_xdp",
	};
	const struct port_name *port = &device->ports[index];
	if (port->kind == DEVICE_PCI)
		return port->name;
	snprintf(name, RTE_ETH_NAME_MAX_LEN, "%s%u", DRIVERS[port->kind], index);
	return name;
}

static void add_ports(struct eal_options *options, const struct config *config)
{
	const struct device_name *device = &config->dataplane.device;
	unsigned queues = config->dataplane.cores.count;
	const char *arguments = config->dataplane.driver_arguments, *comma = *arguments ? "," : "";
	if (!device_has_port(device, DEVICE_PCI))
		add(options, "--no-pci");
	for (unsigned i = 0; i < device->port_count; i++) {
		char buffer[RTE_ETH_NAME_MAX_LEN];
		const char *name = dpdk_name(device, i, buffer), *interface = device->ports[i].name;
		enum device_kind kind = device->ports[i].kind;
		if (kind == DEVICE_PCI)
			add(options, "-a%s%s%s", name, comma, arguments);
		if (kind == DEVICE_TAP)
			add(options, "--vdev=%s,iface=%s%s%s", name, interface, comma, arguments);
		if (kind == DEVICE_AF_PACKET)
			add(options, "--vdev=%s,iface=%s,qpairs=%u,framecnt=%u%s%s", name,
			    interface, queues, AF_PACKET_FRAMES, comma, arguments);
		if (kind == DEVICE_AF_XDP)
			add(options, "--vdev=%s,iface=%s,queue_count=%u%s%s", name, interface,
			    queues, comma, arguments);
	}
}

static void add_memory(struct eal_options *options, const struct config *config)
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
	static struct eal_options options;
	if (!hugepages_check(config, error))
		return false;
	add(&options, "tickrelay-dataplane");
	add(&options, "--lcores=0@%d", hugepages_main_cpu(config));
	add(&options, "--no-telemetry");
	/* tap calls it an error that it can't steer, or has no secondary process to tell. */
	add(&options, "--log-level=pmd.net.tap:critical");
	add_memory(&options, config);
	add_ports(&options, config);

	rte_openlog_stream(fopencookie(NULL, "w", (cookie_io_functions_t){.write = relay_log}));
	rte_log_set_global_level(RTE_LOG_WARNING);
	/* tap would take a free real-time signal and have it raised for every packet. */
	for (int number = SIGRTMIN; number <= SIGRTMAX; number++)
		signal(number, SIG_IGN);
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

/* Not by the port's name, which some drivers make up themselves. */
static bool find_port(const char *device_name, uint16_t *id)
{
	struct rte_eth_dev_info info;
	for (*id = rte_eth_find_next(0); *id < RTE_MAX_ETHPORTS; *id = rte_eth_find_next(*id + 1))
		if (rte_eth_dev_info_get(*id, &info) == 0 &&
		    strcmp(rte_dev_name(info.device), device_name) == 0)
			return true;
	return false;
}

static const char *fix_for(const struct config *config, const struct port_name *port)
{
	static const char *const FIXES[] = {
		[DEVICE_PCI] = "bind it to vfio-pci, and install DPDK's driver for it",
		[DEVICE_TAP] = "a tap needs CAP_NET_ADMIN, /dev/net/tun and a name that is free",
		[DEVICE_AF_PACKET] = "af_packet needs CAP_NET_RAW, and memory to lock (ulimit -l)",
		[DEVICE_AF_XDP] =
			"af_xdp needs root, DPDK's af-xdp driver, and a queue for each core",
	};
	if (port->kind == DEVICE_PCI &&
	    sysfs_number(0, PCI_DEVICE "/vendor", port->name) == VENDOR_MELLANOX)
		return "leave it on its kernel driver, with the modules mlx5_ib and ib_uverbs "
		       "loaded; `tickrelay-nic doctor` says more";
	if (*config->dataplane.driver_arguments)
		return "see its messages above, and try without driver_arguments";
	return FIXES[port->kind];
}

bool eal_find_ports(const struct config *config, uint16_t ids[BOND_MEMBERS], struct error *error)
{
	const struct device_name *device = &config->dataplane.device;
	for (unsigned i = 0; i < device->port_count; i++) {
		char name[RTE_ETH_NAME_MAX_LEN];
		if (!find_port(dpdk_name(device, i, name), &ids[i]))
			return config_fail(config, CONFIG_dataplane_device, error,
					   "DPDK cannot open %s; %s", device->ports[i].name,
					   fix_for(config, &device->ports[i]));
	}
	return true;
}

static bool check_port(const struct config *config, const struct port_name *port,
		       struct error *error)
{
	char path[64];
	snprintf(path, sizeof path, PCI_DEVICE, port->name);
	if (port->kind == DEVICE_PCI && access(path, F_OK))
		return config_fail(config, CONFIG_dataplane_device, error,
				   "there is no PCI device %s; lspci -D lists them", port->name);

	bool borrows_interface = port->kind == DEVICE_AF_PACKET || port->kind == DEVICE_AF_XDP;
	if (borrows_interface && !if_nametoindex(port->name))
		return config_fail(config, CONFIG_dataplane_device, error,
				   "there is no interface %s; ip link lists them", port->name);
	return true;
}

bool dpdk_device_check(const struct config *config, struct error *error)
{
	const struct device_name *device = &config->dataplane.device;
	for (unsigned i = 0; i < device->port_count; i++)
		if (!check_port(config, &device->ports[i], error))
			return false;
	return true;
}

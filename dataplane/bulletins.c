#include "dataplane/bulletins.h"

#define WRITE_CHOICE(what) \
	(snprintf(hello.what, sizeof hello.what, "%s", device->what.name), \
	 snprintf(hello.what##_reason, CHOICE_REASON_BYTES, "%s", device->what.reason))

struct bytes write_hello(struct writer *writer, const struct config *config,
			 const struct device *device, uint64_t boot_id)
{
	struct ipc_hello hello;
	memset(&hello, 0, sizeof hello);
	hello.version = IPC_VERSION;
	hello.core_count = config->dataplane.cores.count;
	hello.boot_id = boot_id;
	struct node_addresses public = config_public_addresses(config);
	hello.address_count = public.count;
	memcpy(hello.addresses, public.addresses, sizeof hello.addresses);
	memcpy(hello.cpus, config->dataplane.cores.cpus, sizeof hello.cpus);
	snprintf(hello.driver, sizeof hello.driver, "%s", device->driver);
	WRITE_CHOICE(steering);
	WRITE_CHOICE(fan_out);
	WRITE_CHOICE(checksums);

	ipc_begin(writer, IPC_HELLO, 0, 0);
	write_bytes(writer, &hello, sizeof hello);
	return ipc_finish(writer);
}

/* The core goes on counting meanwhile, so each word is read whole. */
static void write_counters(struct writer *writer, const struct core_counters *counters)
{
	const uint64_t *words = (const uint64_t *)counters;
	for (size_t i = 0; i < sizeof *counters / sizeof *words; i++)
		write_u64(writer, __atomic_load_n(&words[i], __ATOMIC_RELAXED));
}

struct bytes write_stats(struct writer *writer, const struct config *config,
			 const struct device *device, const struct ipc_stats *stats)
{
	ipc_begin(writer, IPC_STATS, 0, 0);
	write_bytes(writer, stats, sizeof *stats);
	for (unsigned i = 0; i < config->dataplane.cores.count; i++)
		write_counters(writer, &device->queues[i]->counters);
	return ipc_finish(writer);
}

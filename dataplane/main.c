/* tickrelay-dataplane: its start and stop, from the outside in. */
#include <sodium.h>
#include <stdlib.h>

#include "common/flags.h"
#include "common/fleet_keys.h"
#include "common/log.h"
#include "common/notify.h"
#include "dataplane/base/clock.h"
#include "dataplane/base/memory_policy.h"
#include "dataplane/dpdk/device.h"
#include "dataplane/main_thread.h"
#include "dataplane/socket/device.h"

static const struct usage USAGE = {
	.command = "tickrelay-dataplane",
	.summary = "Runs the rooms of one node, and relays their packets.",
	.daemon = true,
};

static bool uses_sockets(const struct config *config)
{
	return config->dataplane.device.kind == DEVICE_SOCKET;
}

static bool load(struct config *config, const char *path, struct fleet_keys *keys,
		 struct error *error)
{
	if (sodium_init() < 0)
		return fail(error, "libsodium found no source of randomness");
	return config_load(config, path, CONFIG_FOR_DATAPLANE, error) &&
	       (uses_sockets(config) ? socket_device_check : dpdk_device_check)(config, error) &&
	       fleet_keys_load(keys, config->node.secret_file, error);
}

static void log_readiness(const struct dataplane_process *dataplane)
{
	const struct device *device = dataplane->device;
	struct address address = config_public_address(&dataplane->config);
	char text[ADDRESS_TEXT_BYTES];
	log_info("steering %s: %s", device->steering.name, device->steering.reason);
	log_info("fan-out %s: %s", device->fan_out.name, device->fan_out.reason);
	log_info("checksums %s: %s", device->checksums.name, device->checksums.reason);
	log_info("ready on %s: driver %s, cores %u", address_format(&address, text), device->driver,
		 dataplane->workers.count);
}

static bool run_workers(struct dataplane_process *dataplane, struct fleet_keys *keys,
			struct error *error)
{
	struct workers *workers = &dataplane->workers;
	bool ready = workers_start(workers, &dataplane->config, dataplane->device,
				   dataplane->boot_id, keys, error) &&
		     run_dir_listen(&dataplane->run_dir, error) &&
		     control_link_open(&dataplane->control, workers->list, workers->count, error);
	sodium_memzero(keys, sizeof *keys);
	if (ready) {
		dataplane->capture_server = (struct capture_server){
			workers, dataplane->run_dir.listeners[LISTENER_CAPTURE].socket,
			.client = -1};
		log_readiness(dataplane);
		notify_ready();
		main_thread_serve(dataplane);
		notify_stopping();
		log_info("stopping");
		workers_stop(workers);
		capture_server_close(&dataplane->capture_server);
		control_link_close(&dataplane->control);
	}
	workers_close(workers);
	return ready;
}

static bool run_device(struct dataplane_process *dataplane, struct fleet_keys *keys,
		       struct error *error)
{
	const struct config *config = &dataplane->config;
	struct device *device =
		(uses_sockets(config) ? socket_device_open : dpdk_device_open)(config, error);
	if (!device)
		return false;
	dataplane->device = device;
	bool ran = run_workers(dataplane, keys, error);
	bool whole = device->close(device);
	return ran && (whole || fail(error, "stopped with packet buffers unaccounted for"));
}

static bool run(struct dataplane_process *dataplane, struct fleet_keys *keys, struct error *error)
{
	memory_policy_local(); /* before DPDK starts threads of its own */
	randombytes_buf(&dataplane->boot_id, sizeof dataplane->boot_id);
	dataplane->started_us = clock_now_us();
	dataplane->signals = main_thread_catch_signals(error);
	if (dataplane->signals < 0 ||
	    !run_dir_lock(&dataplane->run_dir, dataplane->config.node.run_dir, error))
		return false;
	bool ran = run_device(dataplane, keys, error);
	run_dir_close(&dataplane->run_dir);
	return ran;
}

int main(int argc, char **argv)
{
	static struct dataplane_process dataplane;
	struct arguments arguments;
	flags_parse(&arguments, &USAGE, argc, argv);

	struct fleet_keys keys;
	struct error error;
	if (!load(&dataplane.config, arguments.config, &keys, &error) ||
	    (!arguments.check && !run(&dataplane, &keys, &error))) {
		log_error("%s", error.text);
		return EXIT_FAILURE;
	}
	if (arguments.check)
		printf("%s: the settings are good\n", dataplane.config.path);
	return EXIT_SUCCESS;
}

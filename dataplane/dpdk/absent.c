/* Stands for this folder in a build with -Ddpdk=disabled. */
#include "dataplane/dpdk/device.h"

bool dpdk_device_check(const struct config *config, struct error *error)
{
	return config_fail(config, CONFIG_dataplane_device, error,
			   "this build has no DPDK; use device = socket, or build with "
			   "-Ddpdk=enabled");
}

struct device *dpdk_device_open(const struct config *config, struct error *error)
{
	dpdk_device_check(config, error);
	return NULL;
}

/* A DPDK port as a device. A build without DPDK refuses both calls. */
#pragma once

#include "dataplane/base/device.h"

/* What can be known without touching the port, which a running relay may hold. */
bool dpdk_device_check(const struct config *config, struct error *error);

/* Starts DPDK, which a process can do once. The config must outlive the device. */
struct device *dpdk_device_open(const struct config *config, struct error *error);

/* The kernel's UDP sockets as a device. */
#pragma once

#include "dataplane/base/device.h"

/* What can be known without opening them. */
bool socket_device_check(const struct config *config, struct error *error);

/* The config must outlive the device. */
struct device *socket_device_open(const struct config *config, struct error *error);

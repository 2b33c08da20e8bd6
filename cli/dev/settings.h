/* Chooses the addresses of `tickrelay dev`, and writes the settings of its Redis and nodes. */
#pragma once

#include "cli/dev/folder.h"
#include "cli/dev/impairment.h"
#include "common/config.h"

enum { DEV_NODES_MAX = 8 };

struct dev_options {
	uint32_t node_count;
	bool lan;
	struct impairment impairment;
	const char *data_dir, *tap;
	uint32_t gateway_port, status_port; /* the first node's; 0: any */
};

struct dev_settings {
	char redis_url[CONFIG_TEXT_BYTES];
	struct {
		struct dev_path path;
		struct config config;
	} nodes[DEV_NODES_MAX];
};

/* Redis's are in the folder's redis.conf. */
bool dev_settings_write(struct dev_settings *settings, const struct dev_options *options,
			struct error *error);

/* Of the first node. */
static inline struct dev_path dev_settings_path(void)
{
	return dev_path("relay-1/tickrelay.conf");
}

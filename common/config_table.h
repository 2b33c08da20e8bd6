/* The table of settings, as the files that read, check and explain them see it. */
#pragma once

#include "common/config.h"

struct config_setting {
	const char *section, *key, *preset, *help;
	config_reader *read;
	size_t offset;
	uint32_t min, max;
};

extern const struct config_setting CONFIG_TABLE[CONFIG_KEY_COUNT];

/* Gives every setting its default. `path` is as for config_load(). */
void config_init(struct config *config, const char *path);

bool config_set(struct config *config, enum config_key key, const char *text, struct error *error);

typedef void config_visitor(void *context, const struct config *config, enum config_key key,
			    const char *value);

/* Sets what the file at `config->path` names. `visit`, unless NULL, sees each once it is set. */
bool config_read_file(struct config *config, config_visitor *visit, void *context,
		      struct error *error);

/* Checks the settings of [redis] against each other. */
bool config_check_redis(const struct config *config, struct error *error);

/* Checks the dataplane's settings against each other and the machine. */
bool config_check_dataplane(struct config *config, struct error *error);

/* A settings file in the making. Each value is checked as the programs will check it. */
#pragma once

#include "common/config.h"
#include "nic-config/host.h"

struct draft {
	struct config *config; /* from config_init(), and kept in step with the values */
	struct text values[CONFIG_KEY_COUNT];
};

bool draft_set(struct draft *draft, enum config_key key, const char *value, struct error *error);

/* Takes KEY=VALUE or SECTION.KEY=VALUE. */
bool draft_assign(struct draft *draft, const char *assignment, struct error *error);

/* Settings that were not set are written as comments, with their defaults. */
bool draft_save(const struct draft *draft, const char *heading, struct error *error);

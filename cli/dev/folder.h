/* The private folder of a user's `tickrelay dev`, by which the other commands find it. */
#pragma once

#include <sys/types.h>

#include "common/config_values.h"
#include "common/error.h"

/* Holds the URL of its Redis. The npm package reads it too. */
#define DEV_REDIS_URL_FILE "redis-url"

struct dev_path {
	char text[CONFIG_PATH_BYTES];
};

/* Of a file in the folder, which is tickrelay-dev-UID in $TMPDIR or /tmp. */
struct dev_path dev_path(const char *format, ...) __attribute__((format(printf, 1, 2)));

/* Makes the folder, empty, and holds it until this process ends. */
bool dev_folder_claim(struct error *error);
void dev_folder_remove(void);

/* The process that holds it, or 0. */
pid_t dev_folder_holder(void);

/* A new file, which only this user can read. */
bool dev_file_write(struct dev_path path, struct error *error, const char *format, ...)
	__attribute__((format(printf, 3, 4)));

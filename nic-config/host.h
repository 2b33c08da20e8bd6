/* The host's files, under a root that may be a made-up tree. Paths are printf formats. */
#pragma once

#include <glob.h>
#include <jansson.h>
#include <stdint.h>

#include "common/array.h"
#include "common/error.h"

#define PCI_DEVICE "/sys/bus/pci/devices/%s"
#define NET_INTERFACE "/sys/class/net/%s"
#define FORMAT_AT(index) __attribute__((format(printf, index, index + 1)))

/* A short string that is passed by value. */
struct text {
	char chars[1024];
};

FORMAT_AT(1) struct text text_of(const char *format, ...);

/* Adds `item` to a list, after `separator` unless it is the first. */
void text_append(struct text *list, const char *separator, const char *item);

void host_set_root(const char *root);
bool host_is_real(void);

FORMAT_AT(1) struct text host_path(const char *format, ...);
FORMAT_AT(1) bool host_has(const char *format, ...);

/* The first line, or the last part of the link's target. Empty if there is none. */
FORMAT_AT(1) struct text host_read(const char *format, ...);
FORMAT_AT(1) struct text host_link(const char *format, ...);

/* Decimal, or hexadecimal after 0x. */
FORMAT_AT(2) long host_number(long otherwise, const char *format, ...);

/* The last parts of the paths that match a pattern, in order. Needs globfree(). */
FORMAT_AT(1) glob_t host_list(const char *format, ...);
const char *listed_name(const glob_t *list, size_t index);
FORMAT_AT(1) bool host_matches(const char *format, ...);

/* Sets one of the kernel's attributes. */
FORMAT_AT(3) bool host_write(const char *value, struct error *error, const char *format, ...);

/* These take paths as they are, from host_path() or the user. A file is replaced all at once. */
bool folders_make_for(const char *path, struct error *error);
bool file_replace(const char *path, const char *content, unsigned mode, struct error *error);

/* Runs a program of the real host, and does nothing under another root. `words` ends with NULL. */
bool host_run(const char *const *words, struct error *error);

/* What a program of the real host prints, whatever its exit status. */
json_t *host_run_for_json(const char *const *words, struct error *error);

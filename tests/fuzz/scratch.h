/* A folder in memory, for parsers that take a path. It is removed when the program exits. */
#pragma once

#include <sys/un.h>

#include "protocol/cursor.h"

struct scratch_path {
	char text[128];
};

struct scratch_path scratch_path(const char *name);
struct sockaddr_un scratch_socket(const char *name);
struct scratch_path scratch_write(const char *name, struct bytes content);

/* Removes a file or a whole folder, if it is there. */
void scratch_remove(const char *name);

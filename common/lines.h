/* A small text file, read whole and taken a line at a time, however its editor ended them. */
#pragma once

#include <stddef.h>

#include "common/error.h"

enum { TEXT_FILE_BYTES_MAX = 64 * 1024 };

/* Reads a UTF-8 file as a string. `text` must have space for `bytes_max` + 1. */
bool text_file_read(char *text, size_t bytes_max, const char *path, struct error *error);

struct lines {
	unsigned number; /* of the last line taken, from 1 */
	char *rest;
	char text[TEXT_FILE_BYTES_MAX + 1];
};

bool lines_read(struct lines *lines, const char *path, struct error *error);

/* The next line without white space at its ends, or NULL. */
char *lines_next(struct lines *lines);

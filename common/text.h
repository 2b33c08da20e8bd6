/* Reading and showing text that people wrote. */
#pragma once

#include <stddef.h>
#include <stdint.h>

#include "common/error.h"

#define LETTERS_AND_DIGITS "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789"

enum { ESCAPE_GROWTH = 4 };

/* The size of the control character that `text` starts with, or 0. */
size_t text_control_bytes(const void *text, size_t size);
bool text_has_control(const char *text, size_t size);

/* Spells control characters as \xNN, so that text can't steer a terminal. Returns `out`. */
const char *text_escape(char *out, size_t size, const char *text);

bool text_starts_with(const char *text, const char *start);

/* The size of the white space that `text` starts with, or 0. Unicode's, and a BOM, count. */
size_t text_space_bytes(const char *text);
char *text_skip_space(char *text);

/* Cuts white space off both ends, in place, and returns the new start. */
char *text_trim(char *text);

/* A whole decimal number within min..max. */
bool text_to_number(uint32_t *number, const char *text, uint32_t min, uint32_t max,
		    struct error *error);

/* Finds the word that `typed` is most likely a typo for. Start it as {.typed = ...}. */
struct suggestion {
	const char *typed;
	const char *best; /* NULL if no candidate was close */
	unsigned distance;
};

/* True if `candidate` became the best. */
bool suggestion_consider(struct suggestion *suggestion, const char *candidate);

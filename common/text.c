#include "common/text.h"

#include <assert.h>
#include <ctype.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>

enum { WORD_BYTES_MAX = 64 };

/* C0 and DEL are one byte. C1, which some terminals obey too, is two in UTF-8. */
size_t text_control_bytes(const void *text, size_t size)
{
	const uint8_t *at = text;
	assert(size > 0);
	if (at[0] < 0x20 || at[0] == 0x7f)
		return 1;
	return size > 1 && at[0] == 0xc2 && at[1] >= 0x80 && at[1] < 0xa0 ? 2 : 0;
}

bool text_has_control(const char *text, size_t size)
{
	for (size_t i = 0; i < size; i++)
		if (text_control_bytes(text + i, size - i))
			return true;
	return false;
}

const char *text_escape(char *out, size_t size, const char *text)
{
	size_t used = 0, to_escape = 0;
	assert(size > 0);
	for (const uint8_t *at = (const uint8_t *)text; *at; at++) {
		if (!to_escape)
			to_escape = text_control_bytes(at, 2); /* the NUL may be the second */
		if (used + (to_escape ? ESCAPE_GROWTH : 1) >= size)
			break;
		if (to_escape) {
			used += (size_t)snprintf(out + used, size - used, "\\x%02x", *at);
			to_escape--;
		} else {
			out[used++] = (char)*at;
		}
	}
	out[used] = '\0';
	return out;
}

size_t text_space_bytes(const char *text)
{
	/* Web pages, word processors and East Asian keyboards; the last is the byte order mark. */
	static const char *const WIDE[] = {"\u00a0", "\u2002", "\u2003", "\u2007", "\u2009",
					   "\u200b", "\u202f", "\u2060", "\u3000", "\ufeff"};
	for (size_t i = 0; *text & 0x80 && i < sizeof WIDE / sizeof *WIDE; i++)
		if (text_starts_with(text, WIDE[i]))
			return strlen(WIDE[i]);
	return isspace((unsigned char)*text) != 0;
}

bool text_starts_with(const char *text, const char *start)
{
	return strncmp(text, start, strlen(start)) == 0;
}

char *text_skip_space(char *text)
{
	for (size_t size; (size = text_space_bytes(text));)
		text += size;
	return text;
}

char *text_trim(char *text)
{
	char *start = text_skip_space(text), *end = start;
	for (char *at = start; *at; at = text_skip_space(at))
		end = ++at;
	*end = '\0';
	return start;
}

bool text_to_number(uint32_t *number, const char *text, uint32_t min, uint32_t max,
		    struct error *error)
{
	assert(min <= max);
	if (!*text || text[strspn(text, "0123456789")])
		return fail(error, "\"%.64s\" is not a whole number; use digits only, %u..%u", text,
			    min, max);
	unsigned long long value = strtoull(text, NULL, 10);
	if (value < min || value > max)
		return fail(error, "%.64s is outside %u..%u", text, min, max);
	*number = (uint32_t)value;
	return true;
}

/* Levenshtein's, ignoring case. */
static unsigned edit_distance(const char *from, const char *to)
{
	size_t length = strnlen(to, WORD_BYTES_MAX);
	unsigned row[WORD_BYTES_MAX + 1];
	for (unsigned j = 0; j <= WORD_BYTES_MAX; j++)
		row[j] = j;
	for (; *from; from++) {
		unsigned diagonal = row[0]++;
		for (size_t j = 1; j <= length; j++) {
			bool same = strncasecmp(from, &to[j - 1], 1) == 0;
			unsigned replaced = diagonal + !same, grown = MIN(row[j], row[j - 1]) + 1;
			diagonal = row[j];
			row[j] = MIN(replaced, grown);
		}
	}
	return row[length];
}

bool suggestion_consider(struct suggestion *suggestion, const char *candidate)
{
	if (strnlen(suggestion->typed, WORD_BYTES_MAX + 1) > WORD_BYTES_MAX)
		return false;
	unsigned distance = edit_distance(suggestion->typed, candidate);
	bool close = distance <= (strlen(candidate) + 2) / 3 ||
		     (strlen(suggestion->typed) >= 3 && strcasestr(candidate, suggestion->typed));
	if (!close || (suggestion->best && distance >= suggestion->distance))
		return false;
	suggestion->best = candidate;
	suggestion->distance = distance;
	return true;
}

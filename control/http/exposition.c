#include "control/http/exposition.h"

#include <string.h>

#include "control/base/memory.h"

static const struct unit {
	const char *word, *base;
	double scale;
} UNITS[] = {
	{"_us", "_seconds", 1e-6},
	{"_ms", "_seconds", 1e-3},
	{"_s", "_seconds", 1},
	{"_kb", "_bytes", 1024},
	{"_mbps", "_bytes_per_second", 1e6 / 8},
};

static const char *find_word(const char *name, const char *word)
{
	for (const char *at = name; (at = strstr(at, word)); at++)
		if (!at[strlen(word)] || at[strlen(word)] == '_')
			return at;
	return NULL;
}

struct family family_begin(struct evbuffer *out, const char *figure, const char *type,
			   const char *help)
{
	struct family family = {.out = out, .scale = 1};
	const char *total = strcmp(type, "counter") == 0 ? "_total" : "";

	format_into(family.name, sizeof family.name, "tickrelay_%s%s", figure, total);
	for (const struct unit *unit = UNITS; unit < UNITS + COUNT_OF(UNITS); unit++) {
		const char *at = find_word(figure, unit->word);
		if (!at)
			continue;
		format_into(family.name, sizeof family.name, "tickrelay_%.*s%s%s%s",
			    (int)(at - figure), figure, at + strlen(unit->word), unit->base, total);
		family.scale = unit->scale;
	}
	evbuffer_add_printf(out, "# HELP %s %s\n# TYPE %s %s\n", family.name, help, family.name,
			    type);
	return family;
}

static void write_escaped(struct evbuffer *out, const char *text)
{
	while (*text) {
		size_t plain = strcspn(text, "\\\"\n");
		evbuffer_add(out, text, plain);
		text += plain;
		if (*text) {
			evbuffer_add_printf(out, "\\%c", *text == '\n' ? 'n' : *text);
			text++;
		}
	}
}

void family_add_part(const struct family *family, const char *suffix, const char **labels,
		     double value)
{
	evbuffer_add_printf(family->out, "%s%s", family->name, suffix);
	for (const char **label = labels; label && *label; label += 2) {
		evbuffer_add_printf(family->out, "%c%s=\"", label == labels ? '{' : ',', label[0]);
		write_escaped(family->out, label[1]);
		evbuffer_add_printf(family->out, "\"%s", label[2] ? "" : "}");
	}
	evbuffer_add_printf(family->out, " %.15g\n", value);
}

void family_add(const struct family *family, const char **labels, double value)
{
	family_add_part(family, "", labels, value * family->scale);
}

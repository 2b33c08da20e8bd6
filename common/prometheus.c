#include "common/prometheus.h"

#include <assert.h>
#include <string.h>

static const struct metric_unit {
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

struct metric metric_begin(FILE *out, const char *figure, const char *type, const char *help)
{
	struct metric metric = {.out = out, .scale = 1};
	const char *total = strcmp(type, "counter") == 0 ? "_total" : "";

	snprintf(metric.name, sizeof metric.name, "tickrelay_%s%s", figure, total);
	for (const struct metric_unit *unit = UNITS; unit < UNITS + sizeof UNITS / sizeof *UNITS;
	     unit++) {
		const char *at = find_word(figure, unit->word);
		if (!at)
			continue;
		snprintf(metric.name, sizeof metric.name, "tickrelay_%.*s%s%s%s",
			 (int)(at - figure), figure, at + strlen(unit->word), unit->base, total);
		metric.scale = unit->scale;
	}
	fprintf(out, "# HELP %s %s\n# TYPE %s %s\n", metric.name, help, metric.name, type);
	return metric;
}

static void write_escaped(FILE *out, const char *text)
{
	for (; *text; text++) {
		if (strchr("\\\"\n", *text))
			fputc('\\', out);
		fputc(*text == '\n' ? 'n' : *text, out);
	}
}

void metric_add_part(const struct metric *metric, const char *suffix, const char **labels,
		     double value)
{
	fprintf(metric->out, "%s%s", metric->name, suffix);
	for (const char **label = labels; label && *label; label += 2) {
		assert(label[1]);
		fprintf(metric->out, "%c%s=\"", label == labels ? '{' : ',', label[0]);
		write_escaped(metric->out, label[1]);
		fprintf(metric->out, "\"%s", label[2] ? "" : "}");
	}
	fprintf(metric->out, " %.15g\n", value);
}

void metric_add(const struct metric *metric, const char **labels, double value)
{
	metric_add_part(metric, "", labels, value * metric->scale);
}

/* Prometheus's text format. */
#pragma once

#include <stdio.h>

/* The metric whose samples are being written. */
struct metric {
	FILE *out;
	char name[96];
	double scale; /* from the figure's unit to the metric's */
};

/* Names and values in turn. */
#define LABELS(...) ((const char *[]){__VA_ARGS__, NULL})

/*
 * Writes HELP and TYPE. The name follows from the figure's by Prometheus's conventions: the counter
 * busy_us is tickrelay_busy_seconds_total, the gauge history_kb_free tickrelay_history_free_bytes.
 */
struct metric metric_begin(FILE *out, const char *figure, const char *type, const char *help);

/* `labels` may be NULL. */
void metric_add(const struct metric *metric, const char **labels, double value);

/* For a histogram's "_bucket", "_sum" and "_count". The value is not scaled. */
void metric_add_part(const struct metric *metric, const char *suffix, const char **labels,
		     double value);

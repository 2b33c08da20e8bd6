/* Plays both protocols at each rate of loss, judges the targets, and prints it all. */
#include <jansson.h>
#include <stdio.h>

#include "tests/bench/link/trial.h"

enum { TICKRELAY = 0, ENET, PROTOCOL_COUNT, LOSS_COUNT = 6, TARGETS_MAX = 2 * LOSS_COUNT };

static const struct loss {
	unsigned percent;
	unsigned burst; /* the mean number of packets that are lost in a row; 0 for independent
			   losses */
} LOSSES[LOSS_COUNT] = {{0, 0}, {1, 0}, {5, 0}, {10, 0}, {20, 0}, {5, 3}};

static const double LINK_MS = (double)ONE_WAY_US / US_PER_MS;

static const struct {
	const char *name;
	void (*play)(struct trial *trial, uint64_t seed);
} PROTOCOLS[PROTOCOL_COUNT] = {{"tickrelay", play_tickrelay}, {"enet", play_enet}};

struct delays {
	double p50, p99, p999;
};

struct figures {
	struct delays frame, beyond, input;
	double packets_down, bytes_down, packets_up, bytes_up; /* a seat a tick */
	unsigned max_in_a_tick;
	double crowded_share;
};

struct target {
	unsigned loss_percent;
	const char *what;
	double value, limit;
};

struct report {
	struct figures figures[LOSS_COUNT][PROTOCOL_COUNT];
	struct target targets[TARGETS_MAX];
	unsigned target_count;
};

static struct delays delays_of(const struct samples *samples, double less_ms)
{
	return (struct delays){quantile_ms(samples, 0.5) - less_ms,
			       quantile_ms(samples, 0.99) - less_ms,
			       quantile_ms(samples, 0.999) - less_ms};
}

static struct figures measure(unsigned protocol, struct loss loss)
{
	double share = loss.percent / 100.0;
	struct trial trial = {.link = {.delay_us = ONE_WAY_US, .loss = loss.burst ? 0 : share}};
	if (loss.burst) {
		trial.link.burst_end = 1.0 / loss.burst;
		trial.link.burst_start = trial.link.burst_end * share / (1 - share);
	}
	for (uint64_t seed = 1; seed <= MATCHES; seed++)
		PROTOCOLS[protocol].play(&trial, seed);
	trial_finish(&trial);
	double seat_ticks = (double)MATCHES * SEAT_TICKS;
	struct figures figures = {
		.frame = delays_of(&trial.frame_delay, 0),
		.beyond = delays_of(&trial.frame_delay, LINK_MS),
		.input = delays_of(&trial.input_delay, 0),
		.packets_down = (double)trial.down.packets / seat_ticks,
		.bytes_down = (double)trial.down.bytes / seat_ticks,
		.packets_up = (double)trial.up.packets / seat_ticks,
		.bytes_up = (double)trial.up.bytes / seat_ticks,
		.max_in_a_tick = trial.max_in_a_tick,
		.crowded_share = (double)trial.crowded_ticks / seat_ticks,
	};
	trial_free(&trial);
	return figures;
}

/* Each rate of independent loss has a target of its own, and one that all share. */
static void set_targets(struct target targets[2], unsigned loss, const struct figures *figures)
{
	const struct figures *ours = &figures[TICKRELAY];
	if (loss == 0)
		targets[0] =
			(struct target){loss, "datagrams a tick to a seat", ours->packets_down, 1};
	else if (loss <= 5)
		targets[0] =
			(struct target){loss, "p99 ms beyond the link, against a third of a tick",
					ours->beyond.p99, TICK_US / 3.0 / US_PER_MS};
	else
		targets[0] = (struct target){loss, "p99 ms beyond the link, against half of ENet's",
					     ours->beyond.p99, figures[ENET].beyond.p99 / 2};
	targets[1] = (struct target){loss, "most datagrams to a seat in one tick",
				     ours->max_in_a_tick, 2};
}

static bool is_met(const struct target *target)
{
	return target->value <= target->limit;
}

static void print_row(struct loss loss, const char *name, const struct figures *row)
{
	printf("%3u%%%c%-9s", loss.percent, loss.burst ? '*' : ' ', name);
	const struct delays columns[] = {row->frame, row->beyond, row->input};
	for (size_t i = 0; i < sizeof columns / sizeof *columns; i++)
		printf(" |%6.1f%8.1f%9.1f", columns[i].p50, columns[i].p99, columns[i].p999);
	printf(" |%6.2f%6.0f%5u%7.2f%% |%6.2f%6.0f\n", row->packets_down, row->bytes_down,
	       row->max_in_a_tick, 100 * row->crowded_share, row->packets_up, row->bytes_up);
}

static void print_tables(const struct report *report)
{
	printf("Rooms of %d at %d Hz, %d-byte inputs, %.0f ms round trip, loss each way (* in "
	       "bursts).\n"
	       "%d frames a row, in simulated time. Bytes include IPv4 and UDP headers.\n\n",
	       SEATS, TICK_HZ, INPUT_BYTES, 2 * LINK_MS, MATCHES * SEAT_TICKS);
	printf("%14s | %-22s | %-22s | %-22s | %-24s | %s\n", "", "frame delay, ms",
	       "beyond the link, ms", "input to seal, ms", "down, a seat a tick", "up");
	printf("loss protocol ");
	for (unsigned i = 0; i < 3; i++)
		printf(" |   p50     p99    p99.9");
	printf(" |  pkts bytes most  over 2 |  pkts bytes\n");
	for (unsigned loss = 0; loss < LOSS_COUNT; loss++)
		for (unsigned protocol = 0; protocol < PROTOCOL_COUNT; protocol++)
			print_row(LOSSES[loss], PROTOCOLS[protocol].name,
				  &report->figures[loss][protocol]);
	printf("\n");
	for (unsigned i = 0; i < report->target_count; i++) {
		const struct target *target = &report->targets[i];
		printf("%-6s %3u%%  %s: %.2f (at most %.2f)\n", is_met(target) ? "met" : "MISSED",
		       target->loss_percent, target->what, target->value, target->limit);
	}
}

static json_t *delays_json(struct delays delays)
{
	return json_pack("{sf sf sf}", "p50", delays.p50, "p99", delays.p99, "p99.9", delays.p999);
}

static json_t *row_json(struct loss loss, const char *name, const struct figures *row)
{
	return json_pack("{si si ss so so so s{sf sf si sf} s{sf sf}}", "loss_percent",
			 loss.percent, "burst", loss.burst, "protocol", name, "frame_delay_ms",
			 delays_json(row->frame), "beyond_link_ms", delays_json(row->beyond),
			 "input_delay_ms", delays_json(row->input), "down", "packets",
			 row->packets_down, "bytes", row->bytes_down, "most_in_a_tick",
			 row->max_in_a_tick, "share_over_two", row->crowded_share, "up", "packets",
			 row->packets_up, "bytes", row->bytes_up);
}

static void print_json(const struct report *report)
{
	json_t *rows = json_array(), *targets = json_array();
	for (unsigned loss = 0; loss < LOSS_COUNT; loss++)
		for (unsigned protocol = 0; protocol < PROTOCOL_COUNT; protocol++)
			json_array_append_new(rows, row_json(LOSSES[loss], PROTOCOLS[protocol].name,
							     &report->figures[loss][protocol]));
	for (unsigned i = 0; i < report->target_count; i++) {
		const struct target *target = &report->targets[i];
		json_array_append_new(targets, json_pack("{si ss sf sf sb}", "loss_percent",
							 target->loss_percent, "what", target->what,
							 "value", target->value, "limit",
							 target->limit, "met", is_met(target)));
	}
	json_t *all = json_pack("{si so so}", "frames_per_row", MATCHES * SEAT_TICKS, "rows", rows,
				"targets", targets);
	json_dumpf(all, stdout, JSON_INDENT(2) | JSON_REAL_PRECISION(6));
	printf("\n");
	json_decref(all);
}

int main(int argc, char **argv)
{
	bool json = argc == 2 && strcmp(argv[1], "--json") == 0;
	if (argc > 1 && !json) {
		fprintf(stderr, "Usage: tests/bench/link/run [--json]\n");
		return 2;
	}
	struct report report = {0};
	for (unsigned loss = 0; loss < LOSS_COUNT; loss++) {
		for (unsigned protocol = 0; protocol < PROTOCOL_COUNT; protocol++)
			report.figures[loss][protocol] = measure(protocol, LOSSES[loss]);
		if (LOSSES[loss].burst)
			continue;
		set_targets(&report.targets[report.target_count], LOSSES[loss].percent,
			    report.figures[loss]);
		report.target_count += 2;
	}
	(json ? print_json : print_tables)(&report);
	for (unsigned i = 0; i < report.target_count; i++)
		if (!is_met(&report.targets[i]))
			return 1;
	return 0;
}

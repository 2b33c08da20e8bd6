/* Prints a table of the session beside a direct link, and exits 1 if a limit is missed. */
#include <stdio.h>

#include "tests/bench/rollback/trial.h"

enum { FINE_PUMP_US = US_PER_MS, DRAWN_PUMP_US = 16667, FINE_SEEDS = 20, DRAWN_SEEDS = 200 };

#define LOSS 0.05
#define DELAY_MS_MAX 3.0
#define LOSSY_FRAMES_MAX 0.5

static unsigned quantile(const struct histogram *histogram, double share)
{
	unsigned value = 0;
	for (uint64_t seen = histogram->counts[0]; (double)seen < share * (double)histogram->total;)
		seen += histogram->counts[++value];
	return value;
}

static double mean(const struct histogram *histogram)
{
	return (double)histogram->sum / (double)histogram->total;
}

static double median_ms(const struct outcome *outcome)
{
	return quantile(&outcome->delays, 0.5) * (double)DELAY_BUCKET_US / US_PER_MS;
}

static bool is_met(const struct trial *trial, const struct outcome *direct,
		   const struct outcome *relayed)
{
	/* A game that pumps once a drawn frame sees an input only then, on any link. */
	double own_ms = trial->pump_interval_us == FINE_PUMP_US
				? (trial->delay_us[0] + trial->delay_us[1]) / (double)US_PER_MS
				: median_ms(direct);
	bool met = median_ms(relayed) <= own_ms + DELAY_MS_MAX;
	for (unsigned seat = 0; seat < 2; seat++) {
		const struct histogram *ours = &relayed->depths[seat],
				       *theirs = &direct->depths[seat];
		met &= trial->loss > 0 ? mean(ours) <= mean(theirs) + LOSSY_FRAMES_MAX
				       : quantile(ours, 0.5) <= quantile(theirs, 0.5) &&
						 quantile(ours, 1) <= quantile(theirs, 1);
	}
	return met;
}

static void print_outcome(const struct outcome *outcome)
{
	printf(" %.1f | %.2f, %.2f | %u, %u |", median_ms(outcome), mean(&outcome->depths[0]),
	       mean(&outcome->depths[1]), quantile(&outcome->depths[0], 1),
	       quantile(&outcome->depths[1], 1));
}

static bool measure(struct trial trial)
{
	static struct outcome direct, relayed;
	unsigned seeds = trial.pump_interval_us == FINE_PUMP_US ? FINE_SEEDS : DRAWN_SEEDS;
	direct = relayed = (struct outcome){0};
	for (trial.seed = 1; trial.seed <= seeds; trial.seed++) {
		play_direct(&trial, &direct);
		play_relayed(&trial, &relayed);
	}
	bool met = is_met(&trial, &direct, &relayed);
	printf("| %u and %u | %.0f%% | %.1f |", trial.delay_us[0] / US_PER_MS,
	       trial.delay_us[1] / US_PER_MS, 100 * trial.loss,
	       trial.pump_interval_us / (double)US_PER_MS);
	print_outcome(&direct);
	print_outcome(&relayed);
	printf(" %.2f%% | %s |\n",
	       100.0 * (double)relayed.late_inputs / (2.0 * seeds * MEASURED_S * TICK_HZ),
	       met ? "met" : "MISSED");
	return met;
}

int main(void)
{
	static const uint32_t LINKS_US[][2] = {{20000, 20000}, {5000, 35000}};
	bool met = true;
	puts("| links, ms | loss | pumps, ms | direct: median ms | mean rollback | deepest "
	     "| session: median ms | mean rollback | deepest | late inputs | verdict |\n"
	     "|---|--:|--:|--:|--:|--:|--:|--:|--:|--:|---|");
	for (unsigned row = 0; row < 8; row++)
		met &= measure(
			(struct trial){.delay_us = {LINKS_US[row % 2][0], LINKS_US[row % 2][1]},
				       .loss = row / 2 % 2 ? LOSS : 0,
				       .pump_interval_us = row / 4 ? DRAWN_PUMP_US : FINE_PUMP_US});
	return !met;
}

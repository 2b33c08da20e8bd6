#include "tests/bench/link/trial.h"

#include <err.h>
#include <stdlib.h>

#include "protocol/numbers.h"

static void add_sample(struct samples *samples, uint64_t value_us)
{
	if (samples->count == samples->capacity) {
		samples->capacity = max(2 * samples->capacity, SEAT_TICKS);
		samples->values_us =
			reallocarray(samples->values_us, samples->capacity, sizeof(uint32_t));
		if (!samples->values_us)
			err(2, "cannot hold the samples");
	}
	samples->values_us[samples->count++] = (uint32_t)value_us;
}

void trial_note_frame(struct trial *trial, unsigned seat, tickrelay_frame frame, uint64_t sealed_us,
		      uint64_t now_us)
{
	if (!is_measured(frame.number))
		return;
	add_sample(&trial->frame_delay, now_us - sealed_us);
	struct reader entries = reader_of(frame.entries.data, frame.entries.size);
	for (struct entry entry; entry_read(&entries, &entry);) {
		if (entry.kind != ENTRY_INPUT || entry.seat != seat)
			continue;
		struct input_head input;
		memcpy(&input, entry.data.data, sizeof input);
		add_sample(&trial->input_delay, sealed_us - input.sent_us);
	}
}

void trial_note_downlink(struct trial *trial, struct tick_count *count, uint64_t frames_sealed,
			 size_t size)
{
	if (!is_measured(frames_sealed - 1))
		return;
	trial->down.packets++;
	trial->down.bytes += (int64_t)size + PACKET_OVERHEAD_BYTES;
	if (count->frames_sealed != frames_sealed)
		*count = (struct tick_count){frames_sealed, 0};
	trial->max_in_a_tick = (unsigned)max(trial->max_in_a_tick, ++count->datagrams);
	trial->crowded_ticks += count->datagrams == 3;
}

void trial_note_uplink(struct trial *trial, const struct path *path, int sign)
{
	trial->up.packets += sign * (int64_t)path->packets;
	trial->up.bytes += sign * (int64_t)(path->bytes + path->packets * PACKET_OVERHEAD_BYTES);
}

static int compare(const void *a, const void *b)
{
	uint32_t left = *(const uint32_t *)a, right = *(const uint32_t *)b;
	return (left > right) - (left < right);
}

void trial_finish(struct trial *trial)
{
	if (trial->frame_delay.count != (size_t)MATCHES * SEAT_TICKS)
		errx(2, "at %.0f%% loss, some frames never arrived", 100 * trial->link.loss);
	qsort(trial->frame_delay.values_us, trial->frame_delay.count, sizeof(uint32_t), compare);
	qsort(trial->input_delay.values_us, trial->input_delay.count, sizeof(uint32_t), compare);
}

double quantile_ms(const struct samples *samples, double fraction)
{
	return samples->values_us[(size_t)(fraction * (double)samples->count)] / (double)US_PER_MS;
}

void trial_free(struct trial *trial)
{
	free(trial->frame_delay.values_us);
	free(trial->input_delay.values_us);
}

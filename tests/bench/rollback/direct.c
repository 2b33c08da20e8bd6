/*
 * The best that rollback can do between two peers: their frames are due at the very same moments,
 * and each datagram repeats all earlier inputs.
 */
#include <stdlib.h>

#include "tests/bench/rollback/trial.h"

enum { FRAMES_MAX = (WARM_UP_S + MEASURED_S + 1) * TICK_HZ };

struct side {
	struct path in;
	uint64_t pump_at_us;
	uint32_t frames, known; /* that it has stepped, and for which it has the other's input */
	uint64_t taken_us[FRAMES_MAX];
};

static void pump(struct side peers[2], unsigned own, uint64_t *random, uint64_t start_us,
		 struct outcome *outcome)
{
	struct side *peer = &peers[own], *other = &peers[!own];
	uint64_t now_us = peer->pump_at_us;
	uint32_t known_before = peer->known;
	for (struct packet *packet; (packet = path_receive(&peer->in, now_us)); free(packet)) {
		uint32_t frames;
		memcpy(&frames, packet->data, sizeof frames);
		peer->known = (uint32_t)max(peer->known, frames);
	}
	if (now_us >= SECONDS(WARM_UP_S) && peer->known > known_before) {
		histogram_add(&outcome->depths[own], peer->frames - known_before);
		for (uint32_t frame = known_before; frame < peer->known; frame++)
			histogram_add(&outcome->delays,
				      (now_us - other->taken_us[frame]) / DELAY_BUCKET_US);
	}
	uint32_t frames_before = peer->frames;
	while (start_us + SECONDS(peer->frames) / TICK_HZ <= now_us)
		peer->taken_us[peer->frames++] = now_us;
	if (peer->frames > frames_before)
		path_send(&other->in, random, now_us, (struct address){0}, BYTES_OF(peer->frames));
}

void play_direct(const struct trial *trial, struct outcome *outcome)
{
	struct impairment link = {trial->delay_us[0] + trial->delay_us[1], .loss = trial->loss};
	struct side peers[2] = {{.in.impairment = link}, {.in.impairment = link}};
	uint64_t random = trial->seed, start_us = random_between(&random, 0, US_PER_S / TICK_HZ);
	for (unsigned own = 0; own < 2; own++)
		peers[own].pump_at_us = random_between(&random, 0, trial->pump_interval_us);
	while (peers[0].pump_at_us < SECONDS(WARM_UP_S + MEASURED_S)) {
		unsigned own = peers[1].pump_at_us < peers[0].pump_at_us;
		pump(peers, own, &random, start_us, outcome);
		peers[own].pump_at_us += trial->pump_interval_us;
	}
	path_clear(&peers[0].in);
	path_clear(&peers[1].in);
}

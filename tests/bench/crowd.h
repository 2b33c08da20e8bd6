/*
 * All the players of a run. Each sends once a tick, at a moment of its own that has nothing to do
 * with its room. Most are puppets; two in each of a few rooms are real clients, which check all
 * that they are sent.
 */
#pragma once

#include "tests/bench/puppet.h"
#include "tests/unit/dataplane/rig_player.h"

enum { SAMPLE_ROOMS_MAX = 16, SAMPLE_SEATS = 2 };

struct crowd {
	struct rig *rig;
	struct workload workload;
	uint32_t size; /* players are numbered room by room, and the number is the host's */
	struct puppet *puppets;
	struct puppet_secrets *secrets;
	uint32_t *order;

	uint32_t rooms_per_sample, sample_count;
	struct rig_player samples[SAMPLE_ROOMS_MAX * SAMPLE_SEATS];

	uint64_t began_us, samples_due_us;
	uint64_t turns; /* of players to send, so far */
	uint64_t random;
	uint32_t playing; /* puppets that have had a frame */
	uint64_t frame_datagrams, frames_carried;
};

/* Creates the rooms, whose matches may last `frames_max`. */
void crowd_open(struct crowd *crowd, struct rig *rig, const struct workload *workload,
		uint32_t frames_max);
void crowd_close(struct crowd *crowd);

/* Puts on the receive queue all that players send up to the rig's time. */
void crowd_speak(struct crowd *crowd);
void crowd_hear(struct crowd *crowd, const struct rte_mbuf *frame);

/* Small, so that many rooms fit in memory, but at least two seconds of frames. */
uint32_t crowd_history_kb(const struct workload *workload);

/* How long the relay's limit on joins makes the start take. */
uint64_t crowd_joining_us(const struct workload *workload);

bool crowd_is_playing(const struct crowd *crowd);

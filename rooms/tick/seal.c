/* Sealing: all that has happened in a room since its last frame becomes the next. */
#include "rooms/tick/internal.h"

#include "rooms/failover/evictions.h"
#include "rooms/lockstep/desyncs.h"
#include "rooms/lockstep/input_queue.h"
#include "rooms/lockstep/snapshots.h"
#include "rooms/room/engine_state.h"
#include "rooms/room/roster.h"

static void log_pending_before_inputs(struct room *room, struct frame_writer *frame,
				      unsigned pending)
{
	if (pending & PENDING_RESUMED)
		frame_add(frame, &(struct entry){.kind = ENTRY_RESUMED});
	if (pending & PENDING_ROSTER)
		roster_log_arrivals(room, frame);
}

static void log_pending_after_inputs(struct room *room, struct frame_writer *frame,
				     unsigned pending)
{
	if (pending & PENDING_ROSTER) {
		roster_log_departures(room, frame);
		evictions_log(room, frame);
	}
	if (pending & PENDING_DESYNC)
		desyncs_log(room, frame);
	snapshots_log(room, frame, pending);
	if (pending & PENDING_END)
		frame_add(frame,
			  &(struct entry){.kind = ENTRY_END, .reason = room->lifecycle.end_reason});
	else if (pending & PENDING_PAUSED)
		frame_add(frame, &(struct entry){.kind = ENTRY_PAUSED});
}

static struct record_jobs write_frame(struct room *room)
{
	struct frame_writer frame;
	unsigned pending = room_take_pending(room);
	room->engine->counters->frames++;

	frame_begin(&frame, room);
	if (__builtin_expect(pending, 0))
		log_pending_before_inputs(room, &frame, pending);
	input_queue_log(room, &frame);
	if (__builtin_expect(pending, 0))
		log_pending_after_inputs(room, &frame, pending);
	return frame_finish(&frame);
}

/* Once for a frame, however many datagrams carry it. */
static void prove_frames(struct room *const *rooms, const struct digest_job *digests,
			 unsigned count)
{
	uint8_t covered[GROUP_ROOMS][PROOF_COVERED_BYTES];
	struct tag_job jobs[GROUP_ROOMS];
	struct room *proven[GROUP_ROOMS];
	uint64_t tags[GROUP_ROOMS];
	unsigned job_count = 0;
	for (unsigned i = 0; i < count; i++) {
		if (!rooms[i]->has_standby)
			continue;
		proven[job_count] = rooms[i];
		jobs[job_count] = (struct tag_job){
			rooms[i]->checkpoints.proof_key,
			proof_cover(covered[job_count], rooms[i]->head.record, digests[i].next)};
		job_count++;
	}
	if (job_count)
		crypto_batch_tags(jobs, tags, job_count);
	for (unsigned i = 0; i < job_count; i++)
		proven[i]->head_proof =
			(struct head_proof){proof_of_tag(tags[i]), proven[i]->head.record};
}

void seal_frames(struct room *const *rooms, unsigned count)
{
	struct cipher_job ciphers[GROUP_ROOMS];
	struct digest_job digests[GROUP_ROOMS];
	unsigned encrypted = 0;
	assert(count <= GROUP_ROOMS);
	if (!count)
		return;
	for (unsigned i = 0; i < count; i++) {
		struct record_jobs jobs = write_frame(rooms[i]);
		ciphers[encrypted] = jobs.cipher;
		encrypted += jobs.cipher.size > 0;
		digests[i] = jobs.digest;
	}
	crypto_batch_ciphers(ciphers, encrypted);
	crypto_batch_digests(digests, count);
	prove_frames(rooms, digests, count);
}

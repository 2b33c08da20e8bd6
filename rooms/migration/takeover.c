#include "rooms/migration/takeover.h"

#include "rooms/failover/backfill.h"
#include "rooms/lifecycle/create.h"
#include "rooms/lifecycle/room_report.h"
#include "rooms/migration/restore.h"
#include "rooms/room/engine_state.h"
#include "rooms/room/reports.h"

enum {
	TAKEOVER_LIFE_US = 3 * US_PER_S,
	DECISION_LIFE_US = US_PER_S,
	/* Claims are collected this long, which mostly passes while the owner's lease runs out. */
	WINDOW_US = 600 * US_PER_MS,
	CANDIDATE_SILENCE_US = 1500 * US_PER_MS,
	CANDIDATE_US_PER_PIECE = 50 * US_PER_MS,
	/* Whatever size it announces, if another candidate is waiting. */
	CANDIDATE_TURN_US = 8 * US_PER_S,
	/* Its players need a moment to join, and their first inputs should not be late for that. */
	GATHER_US = 150 * US_PER_MS,
	SUMMONS_REPEAT_US = 200 * US_PER_MS,
	/*
	 * A core sends 5,000 SUMMONS a second. Repeats go first, so where evidence is lost or
	 * queues up, fewer uploads begin.
	 */
	SUMMONS_COST_US = 200,
	SUMMONS_BURST_US = 100 * US_PER_MS,
	/* Clients that are silent for longer have most likely heard their relay again. */
	STILL_ASKING_US = JOIN_INTERVAL_US_MAX + JOIN_RETRY_US,
	/* These bound what sweeps ask of control when a whole node's rooms come at once. */
	SWEEP_INTERVAL_US = 25 * US_PER_MS,
	SWEEP_TAKEOVERS_MAX = 64,
};

static bool is_current(const struct engine *engine, const struct takeover *takeover)
{
	return takeover->last_us && engine->now_us - takeover->last_us < TAKEOVER_LIFE_US;
}

static struct takeover *first_slot(struct engine *engine, const uint8_t instance[INSTANCE_BYTES])
{
	return &engine->takeovers[fingerprint_of(instance) & engine->bucket_mask];
}

static struct takeover *find(struct engine *engine, const uint8_t instance[INSTANCE_BYTES])
{
	struct takeover *takeover = first_slot(engine, instance);
	for (unsigned i = 0; i < TAKEOVER_PROBES; i++, takeover++)
		if (is_current(engine, takeover) &&
		    !memcmp(takeover->instance, instance, INSTANCE_BYTES))
			return takeover;
	return NULL;
}

bool takeover_is_known(struct engine *engine, const uint8_t instance[INSTANCE_BYTES])
{
	return find(engine, instance);
}

static void end_upload(struct engine *engine, struct takeover *takeover)
{
	scratch_free(engine, takeover->upload.bytes, takeover->upload.size);
	takeover->upload = (struct recovery_upload){0};
}

static void release(struct engine *engine, struct takeover *takeover)
{
	end_upload(engine, takeover);
	pending_joins_free(engine, &takeover->pending);
	TAILQ_REMOVE(&engine->sweep_queue, takeover, in_sweep_queue);
	takeover->first_us = takeover->last_us = 0;
}

void takeover_release_all(struct engine *engine)
{
	while (!TAILQ_EMPTY(&engine->sweep_queue))
		release(engine, TAILQ_FIRST(&engine->sweep_queue));
}

static struct takeover *find_or_add(struct engine *engine, const uint8_t instance[INSTANCE_BYTES])
{
	struct takeover *takeover = find(engine, instance);
	if (takeover)
		return takeover;
	takeover = first_slot(engine, instance);
	for (unsigned i = 0; i < TAKEOVER_PROBES; i++, takeover++) {
		if (is_current(engine, takeover))
			continue;
		if (takeover->last_us)
			release(engine, takeover);
		*takeover = (struct takeover){.first_us = engine->now_us};
		memcpy(takeover->instance, instance, INSTANCE_BYTES);
		TAILQ_INSERT_TAIL(&engine->sweep_queue, takeover, in_sweep_queue);
		engine->sweep_at_us = min(engine->sweep_at_us, engine->now_us + SWEEP_INTERVAL_US);
		return takeover;
	}
	return NULL;
}

static void remove_candidate(struct engine *engine, struct takeover *takeover, unsigned index)
{
	if (index == 0)
		end_upload(engine, takeover);
	memmove(&takeover->candidates[index], &takeover->candidates[index + 1],
		(--takeover->candidate_count - index) * sizeof *takeover->candidates);
}

static bool is_from(const struct candidate *candidate, const struct join *join)
{
	return candidate->seat == join->pass.seat && candidate->generation == join->pass.generation;
}

static bool repeats_claim(const struct candidate *candidate, const struct join *join)
{
	return is_from(candidate, join) && candidate->claim.proof == join->claim.proof;
}

/* A seat's claim can only rise. One that is withdrawn fails like any other that falls silent. */
static void note_claim(struct engine *engine, struct takeover *takeover, const struct join *join)
{
	unsigned former = 0;
	while (former < takeover->candidate_count &&
	       takeover->candidates[former].seat != join->pass.seat)
		former++;
	struct candidate *candidate =
		former < takeover->candidate_count ? &takeover->candidates[former] : NULL;
	if (candidate && repeats_claim(candidate, join))
		candidate->heard_us = engine->now_us;
	if ((candidate && !claim_outranks(&join->claim, &candidate->claim)) ||
	    join->pass.seat >= SEATS_MAX || bit_test(takeover->failed_seats, join->pass.seat) ||
	    !claim_is_proven(&join->claim, &engine->config.keys, takeover->instance))
		return;
	if (candidate)
		remove_candidate(engine, takeover, former);

	unsigned rank = 0;
	while (rank < takeover->candidate_count &&
	       !claim_outranks(&join->claim, &takeover->candidates[rank].claim))
		rank++;
	if (rank == CANDIDATES_MAX)
		return;
	if (rank == 0)
		end_upload(engine, takeover);
	takeover->candidate_count = (unsigned)min(takeover->candidate_count + 1, CANDIDATES_MAX);
	memmove(&takeover->candidates[rank + 1], &takeover->candidates[rank],
		(takeover->candidate_count - 1 - rank) * sizeof *takeover->candidates);
	takeover->candidates[rank] = (struct candidate){join->claim, engine->now_us,
							join->pass.generation, join->pass.seat};
}

/*
 * The others get their turn first. With nobody else left, everyone soon gets another: in a mass
 * rejoin, honest players fail too, by being late.
 */
static void drop_first_candidate(struct engine *engine, struct takeover *takeover)
{
	bit_set(takeover->failed_seats, takeover->candidates[0].seat);
	remove_candidate(engine, takeover, 0);
	takeover->first_us = max(takeover->first_us, engine->now_us - WINDOW_US / 2);
	takeover->retry_failed_at_us = engine->now_us + STILL_ASKING_US;
}

static bool first_candidate_is_failing(const struct engine *engine, const struct takeover *takeover)
{
	const struct recovery_upload *upload = &takeover->upload;
	if (!upload->began_us)
		return engine->now_us - takeover->candidates[0].heard_us > CANDIDATE_SILENCE_US;
	uint64_t allowed_us =
		CANDIDATE_SILENCE_US + (uint64_t)piece_count(upload->size) * CANDIDATE_US_PER_PIECE;
	if (takeover->candidate_count > 1)
		allowed_us = min(allowed_us, CANDIDATE_TURN_US);
	return engine->now_us - upload->progress_us > CANDIDATE_SILENCE_US ||
	       engine->now_us - upload->began_us > allowed_us;
}

static void summon(const struct join_request *request, struct takeover *takeover)
{
	struct engine *engine = request->engine;
	struct recovery_upload *upload = &takeover->upload;
	uint64_t due_us = max(engine->summons_due_us, engine->now_us);
	if (due_us < engine->now_us + SUMMONS_BURST_US)
		due_us += SUMMONS_COST_US;
	else if (upload->began_us)
		due_us = min(due_us + SUMMONS_COST_US, engine->now_us + 2 * SUMMONS_BURST_US);
	else
		return;
	engine->summons_due_us = due_us;
	uint32_t count = upload->bytes ? piece_count(upload->size) : SUMMONS_PIECES;
	upload->last_asked = join_request_summon(request, takeover->candidates[0].claim.record,
						 upload->arrived, count);
	upload->summoned_us = engine->now_us;
	if (!upload->began_us)
		upload->began_us = upload->progress_us = engine->now_us;
}

static void ask_for_evidence(const struct join_request *request, struct takeover *takeover)
{
	struct engine *engine = request->engine;
	if (takeover->candidate_count && first_candidate_is_failing(engine, takeover))
		drop_first_candidate(engine, takeover);
	/* A SUMMONS makes its client ask sooner, and that must not bring another at once. */
	bool is_due = engine->now_us - takeover->upload.summoned_us >= SUMMONS_REPEAT_US;
	if (takeover->candidate_count && is_due &&
	    engine->now_us - takeover->first_us >= WINDOW_US &&
	    repeats_claim(&takeover->candidates[0], &request->handshake.join))
		summon(request, takeover);
}

static void tell_control(struct engine *engine, struct takeover *takeover)
{
	if (engine->now_us - takeover->told_us < TAKEOVER_REQUEST_INTERVAL_US)
		return;
	struct ipc_takeover_request message = {
		.epoch = takeover->candidate_count ? takeover->candidates[0].claim.run.epoch : 0};
	memcpy(message.instance, takeover->instance, INSTANCE_BYTES);
	struct writer writer = report_begin(engine, IPC_TAKEOVER_REQUEST, 0, BYTES_OF(message));
	takeover->told_us = engine->now_us;
	report_send(engine, &writer, (struct bytes){0});
}

/* Clients give up on a refusal, so none is sent unless control has just said so. */
static enum takeover_decision decision_of(const struct engine *engine,
					  const struct takeover *takeover)
{
	return engine->now_us - takeover->decision_us < DECISION_LIFE_US ? takeover->decision
									 : TAKEOVER_WAIT;
}

static bool needs_evidence(enum takeover_decision decision)
{
	return decision == TAKEOVER_ADOPT || decision == TAKEOVER_DESCRIBE;
}

static void answer(const struct join_request *request, struct takeover *takeover)
{
	enum takeover_decision decision = decision_of(request->engine, takeover);
	if (decision == TAKEOVER_NO_SUCH_ROOM)
		join_request_refuse(request, REASON_NO_SUCH_ROOM);
	else if (decision == TAKEOVER_REDIRECT)
		join_request_redirect(request, takeover->epoch, &takeover->node);
	else if (needs_evidence(decision))
		ask_for_evidence(request, takeover);
}

void takeover_request(const struct join_request *request)
{
	struct engine *engine = request->engine;
	struct takeover *takeover = find_or_add(engine, request->handshake.join.pass.instance);
	if (!takeover) {
		engine_drop(engine, DROP_RATE_LIMITED);
		return;
	}
	takeover->last_us = engine->now_us;
	if (!takeover->candidate_count && engine->now_us >= takeover->retry_failed_at_us)
		memset(takeover->failed_seats, 0, sizeof takeover->failed_seats);
	note_claim(engine, takeover, &request->handshake.join);
	pending_joins_add(&takeover->pending, request);
	tell_control(engine, takeover);
	answer(request, takeover);
}

static bool is_complete(const struct recovery_upload *upload)
{
	uint32_t count = piece_count(upload->size);
	return upload->bytes && bit_find(upload->arrived, 0, count, false) == count;
}

static struct evidence evidence_of(const struct takeover *takeover)
{
	return (struct evidence){takeover->instance,
				 takeover->epoch,
				 {takeover->upload.bytes, takeover->upload.size},
				 &takeover->candidates[0].claim};
}

/* The upload is kept for the adoption that may follow. */
static enum engine_error describe(struct engine *engine, const struct takeover *takeover)
{
	struct evidence evidence = evidence_of(takeover);
	struct ipc_evidence message;
	enum engine_error error = evidence_describe(engine, &evidence, &message);
	if (error)
		return error;
	struct writer writer = report_begin(engine, IPC_EVIDENCE, 0, BYTES_OF(message));
	report_send(engine, &writer, (struct bytes){0});
	return ENGINE_OK;
}

static enum engine_error adopt(struct engine *engine, struct takeover *takeover,
			       join_handler *admit)
{
	struct evidence evidence = evidence_of(takeover);
	struct room *room;
	enum engine_error error = room_restore(engine, &evidence, &room);
	if (error)
		return error;
	/* Released first, since a JOIN that shows a later epoch begins another takeover. */
	struct pending_joins pending = takeover->pending;
	takeover->pending = (struct pending_joins){0};
	release(engine, takeover);
	room_set_timer(room, TIMER_TICK, engine->now_us + GATHER_US);
	report_room(room, 0);
	pending_joins_replay(engine, &pending, admit);
	pending_joins_free(engine, &pending);
	return ENGINE_OK;
}

static void use_evidence(struct engine *engine, struct takeover *takeover, join_handler *admit)
{
	enum engine_error error = takeover->decision == TAKEOVER_ADOPT
					  ? adopt(engine, takeover, admit)
					  : describe(engine, takeover);
	engine->counters->evidence_rejected += error == ENGINE_BAD_HANDOVER;
	engine->counters->evidence_too_new += error == ENGINE_TOO_NEW;
	if (error)
		drop_first_candidate(engine, takeover);
}

void takeover_take_decision(struct engine *engine, enum takeover_decision decision,
			    const struct ipc_room_node *message, join_handler *admit)
{
	struct takeover *takeover = find(engine, message->instance);
	if (!takeover)
		return;
	bool has_changed =
		decision != decision_of(engine, takeover) || message->epoch != takeover->epoch;
	/* The claims' window may have closed since the last decision, or a SUMMONS been lost. */
	bool awaits_evidence = needs_evidence(decision) && !takeover->upload.bytes &&
			       engine->now_us - takeover->upload.summoned_us >= SUMMONS_REPEAT_US;
	takeover->decision = decision;
	takeover->decision_us = engine->now_us;
	takeover->epoch = message->epoch;
	takeover->node = message->node;
	if (needs_evidence(decision) && is_complete(&takeover->upload)) {
		use_evidence(engine, takeover, admit);
		return;
	}
	if (!has_changed && !awaits_evidence)
		return;
	struct join_request request;
	for (unsigned i = 0; i < takeover->pending.count; i++)
		if (pending_joins_get(engine, &takeover->pending, i, &request))
			answer(&request, takeover);
}

static void sweep(struct engine *engine, struct takeover *takeover)
{
	if (!is_current(engine, takeover)) {
		release(engine, takeover);
		return;
	}
	TAILQ_REMOVE(&engine->sweep_queue, takeover, in_sweep_queue);
	TAILQ_INSERT_TAIL(&engine->sweep_queue, takeover, in_sweep_queue);
	if (takeover->upload.bytes &&
	    engine->now_us - takeover->upload.progress_us >= TAKEOVER_LIFE_US)
		end_upload(engine, takeover);
	/* Control decides when it is asked, which must not wait for a client that backs off. */
	if (engine->now_us - takeover->last_us < STILL_ASKING_US)
		tell_control(engine, takeover);
}

void takeover_sweep(struct engine *engine)
{
	const struct takeover *last = TAILQ_LAST(&engine->sweep_queue, takeover_queue);
	for (unsigned i = 0; last && i < SWEEP_TAKEOVERS_MAX; i++) {
		struct takeover *takeover = TAILQ_FIRST(&engine->sweep_queue);
		sweep(engine, takeover);
		if (takeover == last)
			break;
	}
	engine->sweep_at_us =
		TAILQ_EMPTY(&engine->sweep_queue) ? NEVER : engine->now_us + SWEEP_INTERVAL_US;
	engine_update_gauges(engine);
}

static bool is_expected(const struct takeover *takeover, const struct join *join,
			const struct piece *piece)
{
	return takeover && takeover->upload.began_us && is_from(&takeover->candidates[0], join) &&
	       piece->frame == takeover->candidates[0].claim.record &&
	       piece->total_size <= EVIDENCE_BYTES_MAX &&
	       (!takeover->upload.bytes || piece->total_size == takeover->upload.size);
}

void takeover_take_evidence(struct engine *engine, const struct inbound *datagram,
			    join_handler *admit)
{
	struct bytes bytes = {datagram->data, datagram->size};
	struct join_request request = {.engine = engine, .from = &datagram->from};
	struct piece piece;
	if (!evidence_read(&request.handshake.join, &piece, bytes)) {
		engine_drop(engine, DROP_MALFORMED);
		return;
	}
	struct room *room = room_find(engine, request.handshake.join.pass.instance);
	if (room && room->backfill.active) {
		if (join_request_authenticate(&request, bytes))
			backfill_take_evidence(room, &request, &piece);
		return;
	}
	struct takeover *takeover = find(engine, request.handshake.join.pass.instance);
	if (!is_expected(takeover, &request.handshake.join, &piece)) {
		engine_drop(engine, DROP_UNKNOWN_CONNECTION);
		return;
	}
	struct recovery_upload *upload = &takeover->upload;
	if (!join_request_authenticate(&request, bytes) || bit_test(upload->arrived, piece.index))
		return;
	upload->size = piece.total_size;
	if (!upload->bytes && !(upload->bytes = scratch_alloc(engine, upload->size)))
		return;
	memcpy(upload->bytes + (size_t)piece.index * PIECE_BYTES, piece.data.data, piece.data.size);
	bit_set(upload->arrived, piece.index);
	upload->progress_us = engine->now_us;

	/* Evidence that outlasts control's decision waits for the next, or a slow client never
	 * wins. */
	if (!needs_evidence(decision_of(engine, takeover)))
		tell_control(engine, takeover);
	else if (is_complete(upload))
		use_evidence(engine, takeover, admit);
	else if (piece.index == min(upload->last_asked, piece_count(upload->size) - 1))
		summon(&request, takeover);
}

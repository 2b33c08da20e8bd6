#include "rooms/migration/takeover.h"

#include "rooms/migration/restore.h"
#include "rooms/room/engine_state.h"
#include "rooms/room/reports.h"

enum {
	VISIT_LIFE_US = 3 * US_PER_S,
	VERDICT_LIFE_US = US_PER_S,
	/* Claims are collected this long, which mostly passes while the owner's lease runs out. */
	WINDOW_US = 600 * US_PER_MS,
	WITNESS_SILENCE_US = 1500 * US_PER_MS,
	WITNESS_US_PER_PIECE = 50 * US_PER_MS,
	/* Whatever size it announces, if another witness is waiting. */
	WITNESS_TURN_US = 8 * US_PER_S,
	/* Its players need a moment to join, and their first inputs should not be late for that. */
	GATHER_US = 150 * US_PER_MS,
};

static bool is_current(const struct engine *engine, const struct visit *visit)
{
	return visit->last_us && engine->now_us - visit->last_us < VISIT_LIFE_US;
}

static struct visit *first_slot(struct engine *engine, const uint8_t instance[INSTANCE_BYTES])
{
	return &engine->visits[fingerprint_of(instance) & engine->bucket_mask];
}

static struct visit *find(struct engine *engine, const uint8_t instance[INSTANCE_BYTES])
{
	struct visit *visit = first_slot(engine, instance);
	for (unsigned i = 0; i < VISIT_PROBES; i++, visit++)
		if (is_current(engine, visit) && !memcmp(visit->instance, instance, INSTANCE_BYTES))
			return visit;
	return NULL;
}

bool visits_know(struct engine *engine, const uint8_t instance[INSTANCE_BYTES])
{
	return find(engine, instance);
}

static void end_hearing(struct engine *engine, struct visit *visit)
{
	if (visit->hearing.bytes)
		LIST_REMOVE(visit, uploading);
	engine_return(engine, visit->hearing.bytes, visit->hearing.size);
	visit->hearing = (struct hearing){0};
}

static struct visit *find_or_add(struct engine *engine, const uint8_t instance[INSTANCE_BYTES])
{
	struct visit *visit = find(engine, instance);
	if (visit)
		return visit;
	visit = first_slot(engine, instance);
	for (unsigned i = 0; i < VISIT_PROBES; i++, visit++) {
		if (is_current(engine, visit))
			continue;
		end_hearing(engine, visit);
		*visit = (struct visit){.first_us = engine->now_us};
		memcpy(visit->instance, instance, INSTANCE_BYTES);
		return visit;
	}
	return NULL;
}

void visits_take_verdict(struct engine *engine, enum takeover_decision verdict,
			 const struct ipc_room_node *message)
{
	struct visit *visit = find(engine, message->instance);
	if (!visit)
		return;
	visit->verdict = verdict;
	visit->verdict_us = engine->now_us;
	visit->epoch = message->epoch;
	visit->node = message->node;
}

static void remove_witness(struct engine *engine, struct visit *visit, unsigned index)
{
	if (index == 0)
		end_hearing(engine, visit);
	memmove(&visit->witnesses[index], &visit->witnesses[index + 1],
		(--visit->witness_count - index) * sizeof *visit->witnesses);
}

static bool is_from(const struct witness *witness, const struct join *join)
{
	return witness->seat == join->pass.seat && witness->generation == join->pass.generation;
}

static bool stands_by(const struct witness *witness, const struct join *join)
{
	return is_from(witness, join) && witness->claim.proof == join->claim.proof;
}

/* A seat's claim can only rise. One that is withdrawn fails like any other that falls silent. */
static void note_claim(struct engine *engine, struct visit *visit, const struct join *join)
{
	unsigned former = 0;
	while (former < visit->witness_count && visit->witnesses[former].seat != join->pass.seat)
		former++;
	struct witness *witness = former < visit->witness_count ? &visit->witnesses[former] : NULL;
	if (witness && stands_by(witness, join))
		witness->heard_us = engine->now_us;
	if ((witness && !claim_outranks(&join->claim, &witness->claim)) ||
	    join->pass.seat >= SEATS_MAX || bit_test(visit->failed_seats, join->pass.seat) ||
	    !claim_is_proven(&join->claim, &engine->config.keys, visit->instance))
		return;
	if (witness)
		remove_witness(engine, visit, former);

	unsigned rank = 0;
	while (rank < visit->witness_count &&
	       !claim_outranks(&join->claim, &visit->witnesses[rank].claim))
		rank++;
	if (rank == VISIT_WITNESSES)
		return;
	if (rank == 0)
		end_hearing(engine, visit);
	visit->witness_count = (unsigned)min(visit->witness_count + 1, VISIT_WITNESSES);
	memmove(&visit->witnesses[rank + 1], &visit->witnesses[rank],
		(visit->witness_count - 1 - rank) * sizeof *visit->witnesses);
	visit->witnesses[rank] = (struct witness){join->claim, engine->now_us,
						  join->pass.generation, join->pass.seat};
}

/* The others get their turn first; with nobody else left, everyone gets another. */
static void dismiss_first_witness(struct engine *engine, struct visit *visit)
{
	bit_set(visit->failed_seats, visit->witnesses[0].seat);
	remove_witness(engine, visit, 0);
	visit->first_us = max(visit->first_us, engine->now_us - WINDOW_US / 2);
	visit->forgive_at_us = engine->now_us + VISIT_LIFE_US;
}

static bool first_witness_is_failing(const struct engine *engine, const struct visit *visit)
{
	const struct hearing *hearing = &visit->hearing;
	if (!hearing->began_us)
		return engine->now_us - visit->witnesses[0].heard_us > WITNESS_SILENCE_US;
	uint64_t allowed_us =
		WITNESS_SILENCE_US + (uint64_t)piece_count(hearing->size) * WITNESS_US_PER_PIECE;
	if (visit->witness_count > 1)
		allowed_us = min(allowed_us, WITNESS_TURN_US);
	return engine->now_us - hearing->progress_us > WITNESS_SILENCE_US ||
	       engine->now_us - hearing->began_us > allowed_us;
}

static void summon(const struct applicant *applicant, struct visit *visit)
{
	struct engine *engine = applicant->engine;
	struct hearing *hearing = &visit->hearing;
	uint32_t count = hearing->bytes ? piece_count(hearing->size) : SUMMONS_PIECES;
	hearing->last_asked = applicant_summon(applicant, visit->witnesses[0].claim.record,
					       hearing->arrived, count);
	if (!hearing->began_us)
		hearing->began_us = hearing->progress_us = engine->now_us;
}

static void work_towards_adoption(const struct applicant *applicant, struct visit *visit)
{
	struct engine *engine = applicant->engine;
	if (visit->witness_count && first_witness_is_failing(engine, visit))
		dismiss_first_witness(engine, visit);
	if (visit->witness_count && engine->now_us - visit->first_us >= WINDOW_US &&
	    stands_by(&visit->witnesses[0], &applicant->handshake.join))
		summon(applicant, visit);
}

static void tell_control(struct engine *engine, struct visit *visit)
{
	if (engine->now_us - visit->told_us < TAKEOVER_REQUEST_INTERVAL_US)
		return;
	struct ipc_takeover_request message = {
		.epoch = visit->witness_count ? visit->witnesses[0].claim.run.epoch : 0};
	memcpy(message.instance, visit->instance, INSTANCE_BYTES);
	struct writer writer = report_begin(engine, IPC_TAKEOVER_REQUEST, 0);
	write_bytes(&writer, &message, sizeof message);
	visit->told_us = engine->now_us;
	report_send(engine, &writer, (struct bytes){0});
}

static enum takeover_decision verdict_of(const struct engine *engine, const struct visit *visit)
{
	if (engine->now_us - visit->verdict_us < VERDICT_LIFE_US)
		return visit->verdict;
	/* Control has had its time since it was last asked in earnest. */
	bool unanswered =
		engine->now_us - max(visit->first_us, visit->verdict_us + VERDICT_LIFE_US) >
		VERDICT_LIFE_US;
	return unanswered ? TAKEOVER_NO_SUCH_ROOM : TAKEOVER_WAIT;
}

void visits_knock(const struct applicant *applicant)
{
	struct engine *engine = applicant->engine;
	struct visit *visit = find_or_add(engine, applicant->handshake.join.pass.instance);
	if (!visit) {
		engine_drop(engine, DROP_RATE_LIMITED);
		return;
	}
	visit->last_us = engine->now_us;
	if (!visit->witness_count && engine->now_us >= visit->forgive_at_us)
		memset(visit->failed_seats, 0, sizeof visit->failed_seats);
	note_claim(engine, visit, &applicant->handshake.join);
	tell_control(engine, visit);

	enum takeover_decision verdict = verdict_of(engine, visit);
	if (verdict == TAKEOVER_NO_SUCH_ROOM)
		applicant_refuse(applicant, REASON_NO_SUCH_ROOM);
	else if (verdict == TAKEOVER_REDIRECT)
		applicant_redirect(applicant, visit->epoch, &visit->node);
	else if (verdict == TAKEOVER_ADOPT)
		work_towards_adoption(applicant, visit);
}

static bool begin_upload(struct engine *engine, struct visit *visit)
{
	visit->hearing.bytes = engine_borrow(engine, visit->hearing.size);
	if (!visit->hearing.bytes)
		return false;
	LIST_INSERT_HEAD(&engine->uploading_visits, visit, uploading);
	engine->sweep_at_us = min(engine->sweep_at_us, engine->now_us + VISIT_LIFE_US);
	return true;
}

void visits_sweep(struct engine *engine)
{
	for (struct visit *visit = LIST_FIRST(&engine->uploading_visits), *next; visit;
	     visit = next) {
		next = LIST_NEXT(visit, uploading);
		if (engine->now_us - visit->hearing.progress_us >= VISIT_LIFE_US)
			end_hearing(engine, visit);
	}
	engine->sweep_at_us =
		LIST_EMPTY(&engine->uploading_visits) ? NEVER : engine->now_us + VISIT_LIFE_US;
	engine_update_gauges(engine);
}

static void adopt(struct engine *engine, struct visit *visit)
{
	struct evidence evidence = {visit->instance,
				    visit->epoch,
				    {visit->hearing.bytes, visit->hearing.size},
				    &visit->witnesses[0].claim};
	struct room *room;
	enum engine_error error = room_restore(engine, &evidence, &room);
	if (error) {
		engine->counters->evidence_rejected += error == ENGINE_BAD_HANDOVER;
		engine->counters->evidence_too_new += error == ENGINE_TOO_NEW;
		dismiss_first_witness(engine, visit);
		return;
	}
	end_hearing(engine, visit);
	visit->last_us = 0;
	room->tick_at_us = engine->now_us + GATHER_US;
	room_schedule(room);
	report_room(room, 0);
}

static bool is_expected(const struct engine *engine, const struct visit *visit,
			const struct join *join, const struct piece *piece)
{
	return visit && visit->hearing.began_us && verdict_of(engine, visit) == TAKEOVER_ADOPT &&
	       is_from(&visit->witnesses[0], join) &&
	       piece->frame == visit->witnesses[0].claim.record &&
	       piece->total_size <= EVIDENCE_BYTES_MAX &&
	       (!visit->hearing.bytes || piece->total_size == visit->hearing.size);
}

void visits_take_evidence(struct engine *engine, const struct inbound *datagram)
{
	struct bytes bytes = {datagram->data, datagram->size};
	struct applicant applicant = {.engine = engine, .from = &datagram->from};
	struct piece piece;
	if (!evidence_read(&applicant.handshake.join, &piece, bytes)) {
		engine_drop(engine, DROP_MALFORMED);
		return;
	}
	struct room *room = room_find(engine, applicant.handshake.join.pass.instance);
	if (room && room->backfill.active) {
		if (applicant_authenticate(&applicant, bytes))
			backfill_take_evidence(room, &applicant, &piece);
		return;
	}
	struct visit *visit = find(engine, applicant.handshake.join.pass.instance);
	if (!is_expected(engine, visit, &applicant.handshake.join, &piece)) {
		engine_drop(engine, DROP_UNKNOWN_CONNECTION);
		return;
	}
	struct hearing *hearing = &visit->hearing;
	if (!applicant_authenticate(&applicant, bytes) || bit_test(hearing->arrived, piece.index))
		return;
	hearing->size = piece.total_size;
	if (!hearing->bytes && !begin_upload(engine, visit))
		return;
	memcpy(hearing->bytes + (size_t)piece.index * PIECE_BYTES, piece.data.data,
	       piece.data.size);
	bit_set(hearing->arrived, piece.index);
	hearing->progress_us = engine->now_us;

	uint32_t count = piece_count(hearing->size);
	if (bit_find(hearing->arrived, 0, count, false) == count)
		adopt(engine, visit);
	else if (piece.index == min(hearing->last_asked, count - 1))
		summon(&applicant, visit);
}

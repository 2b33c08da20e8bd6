/*
 * Whether a crash lost any messages. A standby has none of the messages, so it asks those who may
 * have sent some. Each knows, because it has asked the relay whether all that it sent was
 * delivered.
 */
#include "rooms/messages/internal.h"

enum {
	/* A sender that has not answered by then may have sent anything. */
	ANSWER_TIMEOUT_US = 10 * US_PER_S,
	/* Each look at all the queues, and each answer to one seat, is at least this far apart. */
	CHECK_INTERVAL_US = 100 * US_PER_MS,
};

bool recovery_concerns(const struct room *room, const struct seat *seat)
{
	return room->messages->era && seat_predates(room, seat, room->messages->era);
}

static bool may_be_undelivered(const struct room *room, const struct seat *seat)
{
	const struct seat_queues *queues = queues_of(room, seat);
	if (!queues)
		return room->messages->recovery.lost && seat_is_held(seat) &&
		       recovery_concerns(room, seat);
	bool misses_edition = !queues->confirmed && queues->end.edition && !queues->end.recovering;
	return queues->closed || queues->loss_pending || misses_edition ||
	       queues->end.out[CHANNEL_ORDERED].queue.count ||
	       queues->end.out[CHANNEL_UNORDERED].queue.count;
}

/* Whether every message that has passed, and every word of a loss, has reached its readers. */
static bool is_all_delivered(struct room *room)
{
	struct recovery *recovery = &room->messages->recovery;
	if (recovery->all_delivered || recovery->unanswered ||
	    room->engine->now_us < recovery->check_at_us)
		return recovery->all_delivered;
	recovery->check_at_us = room->engine->now_us + CHECK_INTERVAL_US;
	for_each_seat (seat, room)
		if (may_be_undelivered(room, seat))
			return false;
	return recovery->all_delivered = true;
}

void recovery_answer_query(struct room *room, struct seat *seat)
{
	struct seat_queues *queues = queues_of(room, seat);
	if (room->engine->now_us < queues->answer_at_us || !seat_is_reachable(seat) ||
	    !is_all_delivered(room))
		return;
	queues->answer_at_us = room->engine->now_us + CHECK_INTERVAL_US;
	struct writer parts = notice_begin(room);
	size_t size = RELIABLE_CHANNELS * sizeof(uint32_t);
	write_part_head(&parts, PART_MAIL, sizeof queues->end.edition + part_bytes(size));
	write_u32(&parts, queues->end.edition);
	write_part_head(&parts, MAIL_DELIVERED, size);
	for (unsigned channel = 0; channel < RELIABLE_CHANNELS; channel++)
		write_u32(&parts, queues->end.in[channel].next);
	notice_send(room, seat, &parts);
}

void recovery_note_sender_gone(struct room *room)
{
	room->messages->recovery.has_orphans |= !room->messages->recovery.all_delivered;
	room_wake_by(room, room->engine->now_us);
}

static void conclude_lost(struct room *room)
{
	struct recovery *recovery = &room->messages->recovery;
	if (recovery->lost)
		return;
	recovery->lost = true;
	recovery->unanswered = 0;
	recovery->all_delivered = false;
	recovery->has_orphans = true;
	for_each_seat (seat, room) {
		struct seat_queues *queues = queues_of(room, seat);
		if (!queues || !queues->assumes_no_loss)
			continue;
		queues->assumes_no_loss = false;
		/* At once, so that the word comes before any message from after the gap. */
		queues->loss_pending = true;
		flow_control_run(room, seat);
		queues_schedule(room, seat);
	}
}

bool recovery_senders_know(const struct room *room)
{
	const struct messages *messages = room->messages;
	if (!messages || messages->recovery.all_delivered)
		return true;
	for_each_actor (seat, room)
		if (seat->state == SEAT_AWAY)
			return false;
	return !messages->recovery.has_orphans;
}

void recovery_begin(struct room *room, bool senders_know)
{
	struct messages *messages = room->messages;
	messages->era = room->run.epoch;
	messages->recovery = (struct recovery){
		.answer_by_us = room->engine->now_us + ANSWER_TIMEOUT_US, .has_orphans = true};
	for_each_actor (seat, room) {
		const struct sessions *sessions = &seat_detail(room, seat)->sessions;
		if (seat->state != SEAT_CONNECTED || !sessions->count)
			continue;
		bit_set(messages->senders, seat->number);
		messages->sender_sessions[seat->number] = sessions->ids[0];
		messages->recovery.unanswered++;
	}
	if (!senders_know)
		conclude_lost(room);
}

void messages_note_past_join(struct room *room, const struct seat *seat)
{
	if (room->messages && room->messages->era &&
	    !bit_test(room->messages->senders, seat->number))
		conclude_lost(room);
}

void recovery_take_answer(struct room *room, struct seat *seat, bool all_delivered)
{
	struct messages *messages = room->messages;
	struct seat_queues *queues = queues_of(room, seat);
	queues->end.recovering = false;
	/* One that cannot say so has told its own game. */
	queues->assumes_no_loss &= all_delivered;
	if (messages->recovery.lost || seat->flags & SEAT_SPECTATING)
		return;
	if (bit_test(messages->senders, seat->number)) {
		/* An app that has restarted does not know what it sent before. */
		all_delivered &= messages->sender_sessions[seat->number] ==
				 (uint32_t)seat_detail(room, seat)->session;
		bit_clear(messages->senders, seat->number);
		messages->recovery.unanswered--;
	}
	if (!all_delivered)
		conclude_lost(room);
	room_wake_by(room, room->engine->now_us);
}

uint64_t recovery_poll(struct room *room)
{
	struct recovery *recovery = &room->messages->recovery;
	if (recovery->unanswered && room->engine->now_us >= recovery->answer_by_us)
		conclude_lost(room);
	if (recovery->has_orphans && is_all_delivered(room)) {
		recovery->has_orphans = false;
		room_request_checkpoint(room);
	}
	if (recovery->unanswered)
		return recovery->answer_by_us;
	return recovery->has_orphans ? recovery->check_at_us : NEVER;
}

void recovery_save(const struct room *room, struct writer *part)
{
	const struct messages *messages = room->messages;
	write_u8(part, messages->recovery.lost);
	write_u8(part, messages->recovery.has_orphans);
	for (uint16_t seat = 0; messages->recovery.unanswered && seat < room->actor_end; seat++)
		if (bit_test(messages->senders, seat)) {
			write_u16(part, seat);
			write_u32(part, messages->sender_sessions[seat]);
		}
}

bool recovery_load(struct room *room, struct reader *part)
{
	struct messages *messages = room->messages;
	messages->recovery.lost = read_u8(part);
	messages->recovery.has_orphans = read_u8(part);
	messages->recovery.answer_by_us = room->engine->now_us + ANSWER_TIMEOUT_US;
	while (!part->failed && reader_left(part)) {
		uint16_t seat = read_u16(part);
		if (seat >= room->seat_count || bit_test(messages->senders, seat))
			return false;
		bit_set(messages->senders, seat);
		messages->sender_sessions[seat] = read_u32(part);
		messages->recovery.unanswered++;
	}
	return !part->failed;
}

/*
 * Whether a crash lost any letters. A standby has none of the mail, so it asks those who may have
 * sent some. Each knows, because it has asked the relay whether all that it sent was delivered.
 */
#include "rooms/generations.h"
#include "rooms/mail/office.h"

enum {
	/* A sender that has not answered by then may have sent anything. */
	ANSWER_TIMEOUT_US = 10 * US_PER_S,
	/* Each look at all the boxes, and each answer to one seat, is at least this far apart. */
	CHECK_INTERVAL_US = 100 * US_PER_MS,
};

bool recovery_concerns(const struct room *room, const struct seat *seat)
{
	return room->mail->era && seat_predates(room, seat, room->mail->era);
}

static bool may_be_undelivered(const struct room *room, const struct seat *seat)
{
	const struct box *box = box_of(room, seat);
	if (!box)
		return room->mail->recovery.lost && seat_is_held(seat) &&
		       recovery_concerns(room, seat);
	bool misses_edition = !box->confirmed && box->end.edition && !box->end.recovering;
	return box->shut || box->owes_loss || misses_edition ||
	       box->end.out[CHANNEL_ORDERED].queue.count ||
	       box->end.out[CHANNEL_UNORDERED].queue.count;
}

/* Whether every letter that has passed, and every word of a loss, has reached its readers. */
static bool is_all_delivered(struct room *room)
{
	struct recovery *recovery = &room->mail->recovery;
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
	struct box *box = box_of(room, seat);
	if (room->engine->now_us < box->answer_at_us || !seat_is_reachable(seat) ||
	    !is_all_delivered(room))
		return;
	box->answer_at_us = room->engine->now_us + CHECK_INTERVAL_US;
	struct writer parts = notice_begin(room);
	size_t size = RELIABLE_CHANNELS * sizeof(uint32_t);
	write_part_head(&parts, PART_MAIL, sizeof box->end.edition + part_bytes(size));
	write_u32(&parts, box->end.edition);
	write_part_head(&parts, MAIL_DELIVERED, size);
	for (unsigned channel = 0; channel < RELIABLE_CHANNELS; channel++)
		write_u32(&parts, box->end.in[channel].next);
	notice_send(room, seat, &parts);
}

void recovery_note_sender_gone(struct room *room)
{
	room->mail->recovery.has_orphans |= !room->mail->recovery.all_delivered;
	room_wake_by(room, room->engine->now_us);
}

static void conclude_lost(struct room *room)
{
	struct recovery *recovery = &room->mail->recovery;
	if (recovery->lost)
		return;
	recovery->lost = true;
	recovery->unanswered = 0;
	recovery->all_delivered = false;
	recovery->has_orphans = true;
	for_each_seat (seat, room) {
		struct box *box = box_of(room, seat);
		if (!box || !box->assumes_no_loss)
			continue;
		box->assumes_no_loss = false;
		/* At once, so that the word comes before any letter from after the gap. */
		box->owes_loss = true;
		sorting_run(room, seat);
		box_schedule(room, seat);
	}
}

bool recovery_senders_know(const struct room *room)
{
	const struct mail *mail = room->mail;
	if (!mail || mail->recovery.all_delivered)
		return true;
	for_each_actor (seat, room)
		if (seat->state == SEAT_AWAY)
			return false;
	return !mail->recovery.has_orphans;
}

void recovery_begin(struct room *room, bool senders_know)
{
	struct mail *mail = room->mail;
	mail->era = room->run.epoch;
	mail->recovery = (struct recovery){.answer_by_us = room->engine->now_us + ANSWER_TIMEOUT_US,
					   .has_orphans = true};
	for_each_actor (seat, room) {
		const struct sessions *sessions = &seat_detail(room, seat)->sessions;
		if (seat->state != SEAT_CONNECTED || !sessions->count)
			continue;
		bit_set(mail->senders, seat->number);
		mail->sender_sessions[seat->number] = sessions->ids[0];
		mail->recovery.unanswered++;
	}
	if (!senders_know)
		conclude_lost(room);
}

void mail_note_past_join(struct room *room, const struct seat *seat)
{
	if (room->mail && room->mail->era && !bit_test(room->mail->senders, seat->number))
		conclude_lost(room);
}

void recovery_take_answer(struct room *room, struct seat *seat, bool all_delivered)
{
	struct mail *mail = room->mail;
	struct box *box = box_of(room, seat);
	box->end.recovering = false;
	/* One that cannot say so has told its own game. */
	box->assumes_no_loss &= all_delivered;
	if (mail->recovery.lost || seat->flags & SEAT_SPECTATING)
		return;
	if (bit_test(mail->senders, seat->number)) {
		/* An app that has restarted does not know what it sent before. */
		all_delivered &= mail->sender_sessions[seat->number] ==
				 (uint32_t)seat_detail(room, seat)->session;
		bit_clear(mail->senders, seat->number);
		mail->recovery.unanswered--;
	}
	if (!all_delivered)
		conclude_lost(room);
	room_wake_by(room, room->engine->now_us);
}

uint64_t recovery_review(struct room *room)
{
	struct recovery *recovery = &room->mail->recovery;
	if (recovery->unanswered && room->engine->now_us >= recovery->answer_by_us)
		conclude_lost(room);
	if (recovery->has_orphans && is_all_delivered(room)) {
		recovery->has_orphans = false;
		checkpoints_renew(room);
	}
	if (recovery->unanswered)
		return recovery->answer_by_us;
	return recovery->has_orphans ? recovery->check_at_us : NEVER;
}

void recovery_save(const struct room *room, struct writer *part)
{
	const struct mail *mail = room->mail;
	write_u8(part, mail->recovery.lost);
	write_u8(part, mail->recovery.has_orphans);
	for (uint16_t seat = 0; mail->recovery.unanswered && seat < room->actor_end; seat++)
		if (bit_test(mail->senders, seat)) {
			write_u16(part, seat);
			write_u32(part, mail->sender_sessions[seat]);
		}
}

bool recovery_load(struct room *room, struct reader *part)
{
	struct mail *mail = room->mail;
	mail->recovery.lost = read_u8(part);
	mail->recovery.has_orphans = read_u8(part);
	mail->recovery.answer_by_us = room->engine->now_us + ANSWER_TIMEOUT_US;
	while (!part->failed && reader_left(part)) {
		uint16_t seat = read_u16(part);
		if (seat >= room->seat_count || bit_test(mail->senders, seat))
			return false;
		bit_set(mail->senders, seat);
		mail->sender_sessions[seat] = read_u32(part);
		mail->recovery.unanswered++;
	}
	return !part->failed;
}

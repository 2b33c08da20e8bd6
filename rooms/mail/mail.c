/* Serving the boxes that have work. */
#include "rooms/mail/office.h"

enum {
	ASK_US = 250 * US_PER_MS,
	BOX_DATAGRAMS = 16,
	REVIEW_GAP_US = US_PER_MS,
};

static uint64_t deadline_of(const struct box *box, const struct seat *seat)
{
	if (!seat_is_reachable(seat))
		return box->sort_at_us;
	return min(min(box->sort_at_us, box->confirmed ? NEVER : box->ask_at_us),
		   mail_end_deadline(&box->end, &seat->link));
}

void box_schedule(struct room *room, const struct seat *seat)
{
	uint64_t due_us = deadline_of(box_of(room, seat), seat);
	if (due_us == NEVER)
		return;
	bit_set(room->mail->busy, seat->number);
	room_wake_by(room, max(due_us, room->engine->now_us));
}

void box_owe_receipt(struct room *room, struct box *box, enum channel channel)
{
	mail_end_owe_receipt(&box->end, channel, room->engine->now_us);
	mail_end_send_by(&box->end, room->tick_at_us);
}

static void ask(struct room *room, struct seat *seat, struct box *box)
{
	struct writer parts = notice_begin(room);
	/* In a part of its own, since it is a MAIL with no items that asks for an answer. */
	if (box->end.recovering) {
		write_part_head(&parts, PART_MAIL, sizeof box->end.edition + part_bytes(0));
		write_u32(&parts, box->end.edition);
		write_part_head(&parts, MAIL_RECOVERY, 0);
	}
	write_part(&parts, PART_MAIL, &box->end.edition, sizeof box->end.edition);
	notice_send(room, seat, &parts);
	box->ask_at_us = room->engine->now_us + ASK_US;
}

/* Returns the number of datagrams sent. */
static unsigned serve(struct room *room, struct seat *seat)
{
	struct box *box = box_of(room, seat);
	uint64_t now_us = room->engine->now_us;
	unsigned sent = 0;
	if (now_us >= box->sort_at_us)
		sorting_run(room, seat);
	if (!seat_is_reachable(seat))
		return 0;
	if (!box->confirmed && now_us >= box->ask_at_us)
		ask(room, seat, box);
	for (; sent < BOX_DATAGRAMS && now_us >= mail_end_deadline(&box->end, &seat->link);
	     sent++) {
		struct writer parts = notice_begin(room);
		if (!mail_end_write(&box->end, &room->mail->letters, &seat->link, &parts, now_us))
			break;
		notice_send(room, seat, &parts);
	}
	return sent;
}

struct review {
	unsigned datagrams;
	uint64_t next_us;
};

static void review_seats(struct room *room, struct review *review, uint32_t first, uint32_t end)
{
	struct mail *mail = room->mail;
	for (uint32_t number = first; review->datagrams < TURN_DATAGRAMS &&
				      (number = bit_find(mail->busy, number, end, true)) < end;
	     number++) {
		struct seat *seat = &room->seats[number];
		review->datagrams += serve(room, seat);
		uint64_t due_us = deadline_of(box_of(room, seat), seat);
		if (due_us == NEVER)
			bit_clear(mail->busy, number);
		review->next_us = min(review->next_us, due_us);
		if (review->datagrams >= TURN_DATAGRAMS) {
			mail->turn = number + 1;
			review->next_us = 0;
		}
	}
}

/* Once the queues are handed over they must stay as they were saved. A thaw wakes the room. */
uint64_t mail_review(struct room *room)
{
	if (!room->mail || room->handed_over)
		return NEVER;
	struct review review = {.next_us = recovery_review(room)};
	uint32_t turn = room->mail->turn;
	review_seats(room, &review, turn, room->seat_count);
	review_seats(room, &review, 0, turn);
	uint64_t now_us = room->engine->now_us;
	return review.next_us > now_us ? review.next_us : now_us + REVIEW_GAP_US;
}

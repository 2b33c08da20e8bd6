/* A room's mail and its seats' boxes, from their first use to their end. */
#include "rooms/mail/office.h"

enum {
	LETTERS_BYTES_MIN = 2 * 1024 * 1024,
	LETTERS_BYTES_PER_SEAT = 4096,
};

static size_t mail_bytes(size_t seats)
{
	return sizeof(struct mail) +
	       seats * (sizeof(struct box *) + sizeof(uint32_t) + 2 * sizeof(uint16_t)) +
	       2 * BIT_WORDS(seats) * sizeof(uint64_t);
}

struct mail *mail_open(struct room *room)
{
	size_t seats = room->seat_count;
	if (room->mail)
		return room->mail;
	struct mail *mail = room->mail = engine_borrow_zeroed(room->engine, mail_bytes(seats));
	if (!mail)
		return NULL;
	mail->boxes = (struct box **)(mail + 1);
	mail->busy = (uint64_t *)(mail->boxes + seats);
	mail->senders = mail->busy + BIT_WORDS(seats);
	mail->sender_sessions = (uint32_t *)(mail->senders + BIT_WORDS(seats));
	mail->audience = (uint16_t *)(mail->sender_sessions + seats);
	mail->authorities = mail->audience + seats;
	mail->letters = mail->arrivals = (struct mail_store){heap_take, heap_give, &mail->heap, 0};
	mail->letters_limit = LETTERS_BYTES_MIN + seats * LETTERS_BYTES_PER_SEAT +
			      4 * (size_t)room->settings.mail_queue_kb * 1024;
	/* The stores' limits come first, unless pages are very badly filled. */
	mail->heap.limit = 3 * (mail->letters_limit + ARRIVALS_BYTES_MAX);
	mail->heap.engine = room->engine;
	/* A verdict from before a crash must not fit a letter from after it. */
	engine_random(room->engine, &mail->held_serial, sizeof mail->held_serial);
	return mail;
}

/* Random, as a run cannot know which editions the runs before it used. Never 0. */
static uint32_t new_edition(struct room *room)
{
	uint32_t edition;
	engine_random(room->engine, &edition, sizeof edition);
	return edition | 1;
}

static void box_connect(struct room *room, const struct seat *seat)
{
	struct box *box = box_of(room, seat);
	queue_clear(&box->end.latest, &room->mail->letters);
	mail_end_connect(&box->end, &seat->link, room->period_us, room->settings.catch_up_kbps);
	memset(box->serials, 0, sizeof box->serials);
	if (seat_is_reachable(seat))
		box->session = seat_detail(room, seat)->session;
	box->shut = false;
}

struct box *box_open(struct room *room, const struct seat *seat)
{
	struct mail *mail = mail_open(room);
	if (!mail || box_of(room, seat))
		return mail ? box_of(room, seat) : NULL;
	struct box *box = mail->boxes[seat->number] = heap_take(&mail->heap, sizeof *box);
	if (!box)
		return NULL;
	*box = (struct box){.sort_at_us = NEVER};
	if (recovery_concerns(room, seat)) {
		box->end.edition = new_edition(room);
		box->end.recovering = box->assumes_no_loss = !mail->recovery.lost;
	}
	box->confirmed = !box->end.edition;
	box_connect(room, seat);
	return box;
}

static void empty(struct mail *mail, struct box *box)
{
	mail_end_clear(&box->end, &mail->letters, &mail->arrivals);
	mail_in_clear(&box->held_latest, &mail->arrivals);
	box->held_latest_end = 0;
}

/* The client learns of the loss from the new edition. */
static void start_over(struct room *room, struct box *box)
{
	empty(room->mail, box);
	memset(box->strains, 0, sizeof box->strains);
	box->end.edition = new_edition(room);
	box->confirmed = box->owes_loss = box->end.recovering = box->assumes_no_loss = false;
	room->mail->recovery.all_delivered = false;
	recovery_note_sender_gone(room);
}

void box_shut(struct room *room, struct seat *seat)
{
	struct box *box = box_of(room, seat);
	for (unsigned channel = 0; channel < RELIABLE_CHANNELS; channel++) {
		queue_clear(&box->end.out[channel].queue, &room->mail->letters);
		mail_out_restart(&box->end.out[channel], &room->mail->letters, false);
	}
	box->shut = true;
	room->mail->recovery.all_delivered = false;
	if (seat->state == SEAT_CONNECTED)
		seat_go_away(room, seat);
}

void mail_note_connection(struct room *room, struct seat *seat, bool new_session)
{
	/* The box remembers its session, as the seat does not through a drain. */
	(void)new_session;
	const struct seat_detail *detail = seat_detail(room, seat);
	if (!room->mail)
		return;
	room->mail->authorities_until_us = 0;
	bool was_used = box_of(room, seat) && box_of(room, seat)->session;
	struct box *box = recovery_concerns(room, seat) ? box_open(room, seat) : box_of(room, seat);
	if (!box)
		return;
	/* A client that comes from a dead branch may have got further than the box knows. */
	if (box->shut || (was_used && (box->session != detail->session || detail->forked)))
		start_over(room, box);
	box_connect(room, seat);
	box->ask_at_us = 0;
	box_schedule(room, seat);
}

void mail_note_departure(struct room *room, struct seat *seat)
{
	struct mail *mail = room->mail;
	/* Or a standby would wait for its answer, and then assume that it had sent something. */
	checkpoints_renew(room);
	if (!mail)
		return;
	mail->authorities_until_us = 0;
	if (!box_of(room, seat))
		return;
	recovery_note_sender_gone(room);
	empty(mail, box_of(room, seat));
	heap_give(&mail->heap, box_of(room, seat), sizeof(struct box));
	mail->boxes[seat->number] = NULL;
	bit_clear(mail->busy, seat->number);
}

bool mail_is_pending(const struct room *room, const struct seat *seat)
{
	if (!room->mail)
		return false;
	const struct box *box = box_of(room, seat);
	return room->mail->arrivals.used || (box && (box->end.out[CHANNEL_ORDERED].queue.count ||
						     box->end.out[CHANNEL_UNORDERED].queue.count));
}

void mail_free(struct room *room)
{
	struct mail *mail = room->mail;
	if (!mail)
		return;
	for (unsigned number = 0; number < room->seat_count; number++)
		if (mail->boxes[number]) {
			empty(mail, mail->boxes[number]);
			heap_give(&mail->heap, mail->boxes[number], sizeof(struct box));
		}
	if (mail->incoming.start)
		engine_return(room->engine, mail->incoming.start,
			      (size_t)(mail->incoming.end - mail->incoming.start));
	engine_return(room->engine, mail, mail_bytes(room->seat_count));
	room->mail = NULL;
}

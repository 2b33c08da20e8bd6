/* What a seat sends: MAIL parts, and reports of other players. */
#include "rooms/mail/office.h"
#include "rooms/reports.h"

/* Letters out of turn must not use up the memory that the ones they wait for need. */
static bool may_begin(const struct mail *mail, const struct mail_in *in,
		      const struct mail_piece *piece)
{
	if (piece->number - piece->index != in->next)
		return mail->arrivals.used < ARRIVALS_BYTES_MAX / 2;
	return piece->letter_size <= PIECE_BYTES || mail->arrivals.used < ARRIVALS_BYTES_MAX;
}

static bool take_piece(struct room *room, struct box *box, struct part *item)
{
	struct mail_in *in = &box->end.in[item->kind];
	struct mail_piece piece;
	if (!mail_piece_read(&piece, &item->body))
		return false;
	mail_in_take(in, &room->mail->arrivals, &piece, may_begin(room->mail, in, &piece));
	mail_end_note_piece(&box->end, item->kind, &piece, room->engine->now_us);
	box_owe_receipt(room, box, item->kind);
	return true;
}

static bool take_latest(struct room *room, struct seat *seat, struct reader *body)
{
	uint32_t serial = read_u32(body);
	struct bytes letter = read_rest(body);
	struct envelope envelope;
	if (!envelope_read(&envelope, letter, CHANNEL_LATEST))
		return false;
	uint32_t *highest = &box_of(room, seat)->serials[envelope.kind % SERIAL_BUCKETS];
	if (serial > *highest)
		sorting_take_latest(room, seat, letter, &envelope);
	else
		room->engine->counters->messages_dropped++;
	*highest = (uint32_t)max(*highest, serial);
	return true;
}

static bool take_item(struct room *room, struct seat *seat, struct part *item, bool newest)
{
	struct box *box = box_of(room, seat);
	if (item->kind == MAIL_START_OVER ||
	    (mail_item_is_receipt(item) &&
	     !mail_end_take_receipt(&box->end, &room->mail->letters, &seat->link, item, newest)))
		box_shut(room, seat);
	if (item->kind == MAIL_DELIVERY_QUERY)
		recovery_answer_query(room, seat);
	if (item->kind > MAIL_LATEST)
		return true;
	if (seat->flags & SEAT_SPECTATING)
		return false;
	return item->kind == MAIL_LATEST ? take_latest(room, seat, &item->body)
					 : take_piece(room, box, item);
}

void mail_take(struct room *room, struct seat *seat, struct reader *body, bool newest)
{
	uint32_t edition = read_u32(body);
	struct box *box = room->handed_over ? NULL : box_open(room, seat);
	if (!box)
		return;
	box->confirmed = edition == box->end.edition;
	bool good = !body->failed;
	if (good && box->confirmed && box->end.recovering)
		recovery_take_answer(room, seat, mail_starts_with_recovery(*body));
	for (struct part item; good && box->confirmed && !box->shut && read_part(body, &item);)
		good = take_item(room, seat, &item, newest);
	if (!good || body->failed)
		engine_drop(room->engine, DROP_MALFORMED);
	sorting_run(room, seat);
	box_schedule(room, seat);
}

bool mail_take_complaint(struct room *room, struct seat *seat, struct reader *body)
{
	uint16_t seats[] = {seat->number, read_u16(body)};
	struct bytes text = read_rest(body);
	uint64_t now_us = room->engine->now_us;
	if (body->failed || text.size > RESULT_BYTES_MAX || seats[1] >= room->seat_count ||
	    room->seats[seats[1]].state == SEAT_FREE) {
		engine_drop(room->engine, DROP_MALFORMED);
		return true;
	}
	struct box *box = box_open(room, seat);
	if (!box || box->complaints_us >= now_us + (uint64_t)COMPLAINT_BURST * COMPLAINT_US)
		return false;
	box->complaints_us = max(box->complaints_us, now_us) + COMPLAINT_US;
	report_event(room,
		     (struct ipc_event){
			     .kind = EVENT_REPORT, .frame = room->head.frame, .seat_count = 2},
		     seats, text);
	return true;
}

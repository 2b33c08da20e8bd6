/* What a seat sends: MAIL parts, and reports of other players. */
#include "rooms/messages/internal.h"
#include "rooms/room/reports.h"

/* Messages out of turn must not use up the memory that the ones they wait for need. */
static bool may_begin(const struct messages *messages, const struct message_receiver *in,
		      const struct message_piece *piece)
{
	if (piece->number - piece->index != in->next)
		return messages->arrivals.used < ARRIVALS_BYTES_MAX / 2;
	return piece->message_size <= PIECE_BYTES || messages->arrivals.used < ARRIVALS_BYTES_MAX;
}

static bool take_piece(struct room *room, struct seat_queues *queues, struct part *item)
{
	struct message_receiver *in = &queues->end.in[item->kind];
	struct message_piece piece;
	if (!message_piece_read(&piece, &item->body))
		return false;
	message_receiver_take(in, &room->messages->arrivals, &piece,
			      may_begin(room->messages, in, &piece));
	message_endpoint_note_piece(&queues->end, item->kind, &piece, room->engine->now_us);
	queues_owe_receipt(room, queues, item->kind);
	return true;
}

static bool take_latest(struct room *room, struct seat *seat, struct reader *body)
{
	uint32_t serial = read_u32(body);
	struct bytes message = read_rest(body);
	struct send_header send_header;
	if (!send_header_read(&send_header, message, CHANNEL_LATEST))
		return false;
	uint32_t *highest = &queues_of(room, seat)->serials[send_header.kind % SERIAL_BUCKETS];
	if (serial > *highest)
		flow_control_take_latest(room, seat, message, &send_header);
	else
		room->engine->counters->messages_dropped++;
	*highest = (uint32_t)max(*highest, serial);
	return true;
}

static bool take_item(struct room *room, struct seat *seat, struct part *item, bool newest)
{
	struct seat_queues *queues = queues_of(room, seat);
	if (item->kind == MAIL_START_OVER ||
	    (mail_item_is_receipt(item) &&
	     !message_endpoint_take_receipt(&queues->end, &room->messages->outgoing, &seat->link,
					    item, newest)))
		queues_close(room, seat);
	if (item->kind == MAIL_DELIVERY_QUERY)
		recovery_answer_query(room, seat);
	if (item->kind > MAIL_LATEST)
		return true;
	if (seat->flags & SEAT_SPECTATING)
		return false;
	return item->kind == MAIL_LATEST ? take_latest(room, seat, &item->body)
					 : take_piece(room, queues, item);
}

void messages_take(struct room *room, struct seat *seat, struct reader *body, bool newest)
{
	uint32_t edition = read_u32(body);
	struct seat_queues *queues =
		room->freeze == FROZEN_LEAVING ? NULL : queues_open(room, seat);
	if (!queues)
		return;
	queues->confirmed = edition == queues->end.edition;
	bool good = !body->failed;
	if (good && queues->confirmed && queues->end.recovering)
		recovery_take_answer(room, seat, mail_starts_with_recovery(*body));
	for (struct part item;
	     good && queues->confirmed && !queues->closed && read_part(body, &item);)
		good = take_item(room, seat, &item, newest);
	if (!good || body->failed)
		engine_drop(room->engine, DROP_MALFORMED);
	flow_control_run(room, seat);
	queues_schedule(room, seat);
}

bool messages_take_player_report(struct room *room, struct seat *seat, struct reader *body)
{
	uint16_t seats[] = {seat->number, read_u16(body)};
	struct bytes text = read_rest(body);
	uint64_t now_us = room->engine->now_us;
	if (body->failed || text.size > RESULT_BYTES_MAX || seats[1] >= room->seat_count ||
	    room->seats[seats[1]].state == SEAT_FREE) {
		engine_drop(room->engine, DROP_MALFORMED);
		return true;
	}
	struct seat_queues *queues = queues_open(room, seat);
	if (!queues ||
	    queues->player_reports_us >= now_us + (uint64_t)PLAYER_REPORT_BURST * PLAYER_REPORT_US)
		return false;
	queues->player_reports_us = max(queues->player_reports_us, now_us) + PLAYER_REPORT_US;
	report_event(room,
		     (struct ipc_event){
			     .kind = EVENT_REPORT, .frame = room->head.frame, .seat_count = 2},
		     seats, text);
	return true;
}

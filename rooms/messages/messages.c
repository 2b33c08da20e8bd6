/* Serving the queues that have work. */
#include "rooms/messages/internal.h"

enum {
	ANNOUNCE_US = 250 * US_PER_MS,
	SEAT_DATAGRAMS = 16,
	POLL_GAP_US = US_PER_MS,
};

static uint64_t deadline_of(const struct seat_queues *queues, const struct seat *seat)
{
	if (!seat_is_reachable(seat))
		return queues->forward_at_us;
	return min(min(queues->forward_at_us, queues->confirmed ? NEVER : queues->announce_at_us),
		   message_endpoint_deadline(&queues->end, &seat->link));
}

void queues_schedule(struct room *room, const struct seat *seat)
{
	uint64_t due_us = deadline_of(queues_of(room, seat), seat);
	if (due_us == NEVER)
		return;
	bit_set(room->messages->busy, seat->number);
	room_wake_by(room, max(due_us, room->engine->now_us));
}

void queues_owe_receipt(struct room *room, struct seat_queues *queues, enum channel channel)
{
	message_endpoint_owe_receipt(&queues->end, channel, room->engine->now_us);
	message_endpoint_send_by(&queues->end, room->timers[TIMER_TICK]);
}

static void announce_edition(struct room *room, struct seat *seat, struct seat_queues *queues)
{
	bool is_repeat = queues->announce_at_us;
	queues->announce_at_us = room->engine->now_us + ANNOUNCE_US;
	if (is_repeat && !seat_was_heard(seat))
		return;
	struct writer parts = notice_begin(room);
	/* In a part of its own, since it is a MAIL with no items that asks for an answer. */
	if (queues->end.recovering) {
		write_part_head(&parts, PART_MAIL, sizeof queues->end.edition + part_bytes(0));
		write_u32(&parts, queues->end.edition);
		write_part_head(&parts, MAIL_RECOVERY, 0);
	}
	write_part(&parts, PART_MAIL, &queues->end.edition, sizeof queues->end.edition);
	notice_send(room, seat, &parts);
}

/* Returns the number of datagrams sent. */
static unsigned serve(struct room *room, struct seat *seat)
{
	struct seat_queues *queues = queues_of(room, seat);
	uint64_t now_us = room->engine->now_us;
	unsigned sent = 0;
	if (now_us >= queues->forward_at_us)
		flow_control_run(room, seat);
	if (!seat_is_reachable(seat))
		return 0;
	if (!queues->confirmed && now_us >= queues->announce_at_us)
		announce_edition(room, seat, queues);
	for (; sent < SEAT_DATAGRAMS &&
	       now_us >= message_endpoint_deadline(&queues->end, &seat->link);
	     sent++) {
		struct writer parts = notice_begin(room);
		if (!message_endpoint_write(&queues->end, &room->messages->outgoing, &seat->link,
					    &parts, now_us))
			break;
		notice_send(room, seat, &parts);
	}
	return sent;
}

struct progress {
	unsigned datagrams;
	uint64_t next_us;
};

static void poll_seats(struct room *room, struct progress *progress, uint32_t first, uint32_t end)
{
	struct messages *messages = room->messages;
	for (uint32_t number = first; progress->datagrams < TURN_DATAGRAMS &&
				      (number = bit_find(messages->busy, number, end, true)) < end;
	     number++) {
		struct seat *seat = &room->seats[number];
		progress->datagrams += serve(room, seat);
		uint64_t due_us = deadline_of(queues_of(room, seat), seat);
		if (due_us == NEVER)
			bit_clear(messages->busy, number);
		progress->next_us = min(progress->next_us, due_us);
		if (progress->datagrams >= TURN_DATAGRAMS) {
			messages->turn = number + 1;
			progress->next_us = 0;
		}
	}
}

/* Once the queues are handed over they must stay as they were saved. A thaw wakes the room. */
uint64_t messages_poll(struct room *room)
{
	if (!room->messages || room->freeze == FROZEN_LEAVING)
		return NEVER;
	struct progress progress = {.next_us = recovery_poll(room)};
	uint32_t turn = room->messages->turn;
	poll_seats(room, &progress, turn, room->seat_count);
	poll_seats(room, &progress, 0, turn);
	uint64_t now_us = room->engine->now_us;
	return progress.next_us > now_us ? progress.next_us : now_us + POLL_GAP_US;
}

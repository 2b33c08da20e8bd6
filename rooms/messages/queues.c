/* A room's messages and its seats' queues, from their first use to their end. */
#include "rooms/messages/internal.h"

enum {
	OUTGOING_BYTES_MIN = 2 * 1024 * 1024,
	OUTGOING_BYTES_PER_SEAT = 4096,
};

static size_t messages_bytes(size_t seats)
{
	return sizeof(struct messages) +
	       seats * (sizeof(struct seat_queues *) + sizeof(uint32_t) + 2 * sizeof(uint16_t)) +
	       2 * BIT_WORDS(seats) * sizeof(uint64_t);
}

struct messages *messages_open(struct room *room)
{
	size_t seats = room->seat_count;
	if (room->messages)
		return room->messages;
	struct messages *messages = room->messages =
		scratch_alloc_zeroed(room->engine, messages_bytes(seats));
	if (!messages)
		return NULL;
	messages->queues = (struct seat_queues **)(messages + 1);
	messages->busy = (uint64_t *)(messages->queues + seats);
	messages->senders = messages->busy + BIT_WORDS(seats);
	messages->sender_sessions = (uint32_t *)(messages->senders + BIT_WORDS(seats));
	messages->audience = (uint16_t *)(messages->sender_sessions + seats);
	messages->authorities = messages->audience + seats;
	messages->outgoing = messages->arrivals =
		(struct message_store){heap_take, heap_give, &messages->heap, 0};
	messages->outgoing_limit = OUTGOING_BYTES_MIN + seats * OUTGOING_BYTES_PER_SEAT +
				   4 * (size_t)room->settings.mail_queue_kb * 1024;
	/* The stores' limits come first, unless pages are very badly filled. */
	messages->heap.limit = 3 * (messages->outgoing_limit + ARRIVALS_BYTES_MAX);
	messages->heap.engine = room->engine;
	/* A decision from before a crash must not fit a message from after it. */
	engine_random(room->engine, &messages->held_serial, sizeof messages->held_serial);
	return messages;
}

/* Random, as a run cannot know which editions the runs before it used. Never 0. */
static uint32_t new_edition(struct room *room)
{
	uint32_t edition;
	engine_random(room->engine, &edition, sizeof edition);
	return edition | 1;
}

static void queues_connect(struct room *room, const struct seat *seat)
{
	struct seat_queues *queues = queues_of(room, seat);
	queue_clear(&queues->end.latest, &room->messages->outgoing);
	message_endpoint_connect(&queues->end, &seat->link, room->period_us,
				 room->settings.catch_up_kbps);
	memset(queues->serials, 0, sizeof queues->serials);
	if (seat_is_reachable(seat))
		queues->session = seat_detail(room, seat)->session;
	queues->closed = false;
}

struct seat_queues *queues_open(struct room *room, const struct seat *seat)
{
	struct messages *messages = messages_open(room);
	if (!messages || queues_of(room, seat))
		return messages ? queues_of(room, seat) : NULL;
	struct seat_queues *queues = messages->queues[seat->number] =
		heap_take(&messages->heap, sizeof *queues);
	if (!queues)
		return NULL;
	*queues = (struct seat_queues){.forward_at_us = NEVER};
	if (recovery_concerns(room, seat)) {
		queues->end.edition = new_edition(room);
		queues->end.recovering = queues->assumes_no_loss = !messages->recovery.lost;
	}
	queues->confirmed = !queues->end.edition;
	queues_connect(room, seat);
	return queues;
}

static void empty(struct messages *messages, struct seat_queues *queues)
{
	message_endpoint_clear(&queues->end, &messages->outgoing, &messages->arrivals);
	message_receiver_clear(&queues->held_latest, &messages->arrivals);
	queues->held_latest_end = 0;
}

/* The client learns of the loss from the new edition. */
static void start_over(struct room *room, struct seat_queues *queues)
{
	empty(room->messages, queues);
	memset(queues->backpressure, 0, sizeof queues->backpressure);
	queues->end.edition = new_edition(room);
	queues->confirmed = queues->loss_pending = queues->end.recovering =
		queues->assumes_no_loss = false;
	room->messages->recovery.all_delivered = false;
	recovery_note_sender_gone(room);
}

void queues_close(struct room *room, struct seat *seat)
{
	struct seat_queues *queues = queues_of(room, seat);
	for (unsigned channel = 0; channel < RELIABLE_CHANNELS; channel++) {
		queue_clear(&queues->end.out[channel].queue, &room->messages->outgoing);
		message_sender_restart(&queues->end.out[channel], &room->messages->outgoing, false);
	}
	queues->closed = true;
	room->messages->recovery.all_delivered = false;
	if (seat->state == SEAT_CONNECTED)
		seat_go_away(room, seat);
}

void messages_note_connection(struct room *room, struct seat *seat)
{
	const struct seat_detail *detail = seat_detail(room, seat);
	if (!room->messages)
		return;
	room->messages->authorities_until_us = 0;
	bool was_used = queues_of(room, seat) && queues_of(room, seat)->session;
	struct seat_queues *queues =
		recovery_concerns(room, seat) ? queues_open(room, seat) : queues_of(room, seat);
	if (!queues)
		return;
	/*
	 * The queues remember their session through a drain, which the seat does not. A client that
	 * comes from a dead branch may have got further than they know.
	 */
	if (queues->closed || (was_used && (queues->session != detail->session || detail->forked)))
		start_over(room, queues);
	queues_connect(room, seat);
	queues->announce_at_us = 0;
	queues_schedule(room, seat);
}

void messages_note_departure(struct room *room, struct seat *seat)
{
	struct messages *messages = room->messages;
	/* Or a standby would wait for its answer, and then assume that it had sent something. */
	room_request_checkpoint(room);
	if (!messages)
		return;
	messages->authorities_until_us = 0;
	if (!queues_of(room, seat))
		return;
	recovery_note_sender_gone(room);
	empty(messages, queues_of(room, seat));
	heap_give(&messages->heap, queues_of(room, seat), sizeof(struct seat_queues));
	messages->queues[seat->number] = NULL;
	bit_clear(messages->busy, seat->number);
}

bool messages_are_pending(const struct room *room, const struct seat *seat)
{
	if (!room->messages)
		return false;
	const struct seat_queues *queues = queues_of(room, seat);
	return room->messages->arrivals.used ||
	       (queues && (queues->end.out[CHANNEL_ORDERED].queue.count ||
			   queues->end.out[CHANNEL_UNORDERED].queue.count));
}

void messages_free(struct room *room)
{
	struct messages *messages = room->messages;
	if (!messages)
		return;
	for (unsigned number = 0; number < room->seat_count; number++)
		if (messages->queues[number]) {
			empty(messages, messages->queues[number]);
			heap_give(&messages->heap, messages->queues[number],
				  sizeof(struct seat_queues));
		}
	if (messages->incoming.start)
		scratch_free(room->engine, messages->incoming.start,
			     (size_t)(messages->incoming.end - messages->incoming.start));
	scratch_free(room->engine, messages, messages_bytes(room->seat_count));
	room->messages = NULL;
}

/* Putting a message in its readers' queues, and disconnecting a reader whose queue stays full. */
#include "rooms/messages/internal.h"

enum {
	/* A reader that makes others wait must take this much in this time. */
	BACKPRESSURE_BYTES = 64 * 1024,
	BACKPRESSURE_US_MAX = 5 * US_PER_S,
	BACKPRESSURE_RESET_US = US_PER_S,
	FREE_INTERVAL_US = 20 * US_PER_MS,
	/* Unreliable messages soon leave, so they get space that reliable ones cannot fill. */
	LATEST_BYTES_SPARE = 512 * 1024,
	/* Messages that hurry share a datagram if they come closer than this. */
	AT_ONCE_GAP_US = 2 * US_PER_MS,
};

static void disconnect_reader(struct room *room, struct seat *reader)
{
	room->engine->counters->slow_readers++;
	if (reader->state == SEAT_CONNECTED)
		seat_send_close(room, reader, REASON_TOO_SLOW);
	queues_close(room, reader);
}

/* Nobody waits for a seat that is not there. False if the reader was put out. */
static bool wait_for(struct room *room, struct seat *reader, enum channel channel)
{
	struct seat_queues *queues = queues_of(room, reader);
	struct backpressure *backpressure = &queues->backpressure[channel];
	uint32_t done = queues->end.out[channel].bytes_done;
	uint64_t now_us = room->engine->now_us;
	if (now_us - backpressure->noted_us > BACKPRESSURE_RESET_US ||
	    done - backpressure->bytes_done >=
		    min(BACKPRESSURE_BYTES, queues->end.out[channel].queue.bytes))
		*backpressure = (struct backpressure){now_us, now_us, done};
	backpressure->noted_us = now_us;
	if (reader->state == SEAT_CONNECTED &&
	    now_us - backpressure->since_us < BACKPRESSURE_US_MAX)
		return true;
	disconnect_reader(room, reader);
	return false;
}

/* Half of a queue is kept for low-rate senders, so that one who floods it holds up only itself. */
bool delivery_is_blocked(struct room *room, struct seat *reader, enum channel channel,
			 bool low_rate)
{
	const struct seat_queues *queues = queues_of(room, reader);
	size_t limit = (size_t)room->settings.mail_queue_kb * 1024;
	if (!low_rate && reader->state == SEAT_CONNECTED)
		limit /= 2;
	return queues && queues->end.out[channel].queue.bytes >= limit &&
	       wait_for(room, reader, channel);
}

/* When the room as a whole is full, the longest queue answers for it. */
static void free_memory(struct room *room)
{
	struct messages *messages = room->messages;
	struct seat *fullest = NULL;
	enum channel fullest_channel = CHANNEL_ORDERED;
	uint32_t bytes = 0;
	if (room->engine->now_us < messages->freed_us + FREE_INTERVAL_US)
		return;
	messages->freed_us = room->engine->now_us;
	for_each_seat (seat, room) {
		const struct seat_queues *queues = queues_of(room, seat);
		for (unsigned channel = 0; queues && channel < RELIABLE_CHANNELS; channel++)
			if (queues->end.out[channel].queue.bytes > bytes) {
				bytes = queues->end.out[channel].queue.bytes;
				fullest = seat;
				fullest_channel = channel;
			}
	}
	if (fullest)
		wait_for(room, fullest, fullest_channel);
}

static struct shared_message *write_message(struct messages *messages,
					    const struct dispatch *dispatch, bool numbered)
{
	uint8_t buffer[DELIVERY_BYTES_MAX + MESSAGE_NUMBER_BYTES];
	struct writer head = writer_of(buffer, sizeof buffer);
	struct delivery_header delivery_header = dispatch->delivery_header;
	if (numbered)
		delivery_header.type = DELIVERY_NUMBERED;
	delivery_header_write(&head, &delivery_header);
	write_bytes(&head, dispatch->number.data, numbered ? dispatch->number.size : 0);
	struct shared_message *message =
		message_new(&messages->outgoing, writer_size(&head) + dispatch->data.size);
	if (message) {
		struct writer writer = writer_of(message->bytes, message->size);
		write_bytes(&writer, buffer, writer_size(&head));
		write_bytes(&writer, dispatch->data.data, dispatch->data.size);
	}
	return message;
}

static void send_sooner(struct room *room, const struct seat *reader, bool at_once)
{
	struct message_endpoint *end = &queues_of(room, reader)->end;
	message_endpoint_send_by(end, at_once ? end->sent_us + AT_ONCE_GAP_US
					      : room->timers[TIMER_TICK]);
	queues_schedule(room, reader);
}

/* To the readers who are due it with its number, or else to the others. */
static void deliver_latest(struct room *room, const struct dispatch *dispatch, bool numbered)
{
	struct messages *messages = room->messages;
	uint64_t *dropped = &room->engine->counters->messages_dropped;
	struct shared_message *message =
		messages->outgoing.used < messages->outgoing_limit + LATEST_BYTES_SPARE
			? write_message(messages, dispatch, numbered)
			: NULL;
	*dropped += !message;
	for (unsigned i = 0; message && i < dispatch->readers; i++) {
		const struct seat *reader = &room->seats[messages->audience[i]];
		if (dispatch->number.size && seat_detail(room, reader)->is_direct != numbered)
			continue;
		struct seat_queues *queues =
			seat_is_reachable(reader) ? queues_open(room, reader) : NULL;
		if (!queues)
			continue;
		*dropped += queue_put_latest(&queues->end.latest, &messages->outgoing, message,
					     DELIVERY_KEY_BYTES);
		send_sooner(room, reader, dispatch->at_once);
	}
	message_release(&messages->outgoing, message);
}

static bool make_space(struct room *room, const struct dispatch *dispatch, uint16_t *blocker)
{
	struct messages *messages = room->messages;
	if (messages->outgoing.used >= messages->outgoing_limit / 4 * (dispatch->low_rate ? 4 : 3))
		return false;
	for (unsigned i = 0; i < dispatch->readers; i++) {
		struct seat *reader = &room->seats[messages->audience[i]];
		if (delivery_is_blocked(room, reader, dispatch->channel, dispatch->low_rate)) {
			*blocker = reader->number + 1;
			return false;
		}
		struct seat_queues *queues = queues_open(room, reader);
		if (!queues ||
		    (!queues->closed && !queue_reserve(&queues->end.out[dispatch->channel].queue,
						       &messages->outgoing)))
			return false;
	}
	return true;
}

bool delivery_make(struct room *room, const struct dispatch *dispatch, uint16_t *blocker)
{
	struct messages *messages = room->messages;
	*blocker = 0;
	if (dispatch->channel == CHANNEL_LATEST) {
		deliver_latest(room, dispatch, false);
		if (dispatch->number.size)
			deliver_latest(room, dispatch, true);
		return true;
	}
	messages->recovery.all_delivered = false;
	struct shared_message *message = make_space(room, dispatch, blocker)
						 ? write_message(messages, dispatch, false)
						 : NULL;
	if (!message) {
		if (!*blocker)
			free_memory(room);
		return false;
	}
	for (unsigned i = 0; i < dispatch->readers; i++) {
		const struct seat *reader = &room->seats[messages->audience[i]];
		struct seat_queues *queues = queues_of(room, reader);
		if (queues->closed)
			continue;
		queue_push(&queues->end.out[dispatch->channel].queue, message);
		send_sooner(room, reader, dispatch->at_once);
	}
	message_release(&messages->outgoing, message);
	return true;
}

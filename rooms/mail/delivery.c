/* Putting a letter in its readers' boxes, and what becomes of a reader whose box stays full. */
#include "rooms/mail/office.h"

enum {
	/* A reader that makes others wait must take this much in this time. */
	STRAIN_BYTES = 64 * 1024,
	STRAIN_US = 5 * US_PER_S,
	STRAIN_FORGOTTEN_US = US_PER_S,
	RELIEF_US = 20 * US_PER_MS,
	/* Unreliable letters soon leave, so they get space that reliable ones cannot fill. */
	LATEST_BYTES_SPARE = 512 * 1024,
	/* Letters that hurry share a datagram if they come closer than this. */
	AT_ONCE_GAP_US = 2 * US_PER_MS,
};

static void put_out(struct room *room, struct seat *reader)
{
	room->engine->counters->slow_readers++;
	if (reader->state == SEAT_CONNECTED)
		seat_send_close(room, reader, REASON_TOO_SLOW);
	box_shut(room, reader);
}

/* Nobody waits for a seat that is not there. False if the reader was put out. */
static bool wait_for(struct room *room, struct seat *reader, enum channel channel)
{
	struct box *box = box_of(room, reader);
	struct strain *strain = &box->strains[channel];
	uint32_t done = box->end.out[channel].bytes_done;
	uint64_t now_us = room->engine->now_us;
	if (now_us - strain->noted_us > STRAIN_FORGOTTEN_US ||
	    done - strain->bytes_done >= min(STRAIN_BYTES, box->end.out[channel].queue.bytes))
		*strain = (struct strain){now_us, now_us, done};
	strain->noted_us = now_us;
	if (reader->state == SEAT_CONNECTED && now_us - strain->since_us < STRAIN_US)
		return true;
	put_out(room, reader);
	return false;
}

/* Half of a box is kept for modest senders, so that one who floods it holds up only itself. */
bool delivery_is_blocked(struct room *room, struct seat *reader, enum channel channel, bool modest)
{
	const struct box *box = box_of(room, reader);
	size_t limit = (size_t)room->settings.mail_queue_kb * 1024;
	if (!modest && reader->state == SEAT_CONNECTED)
		limit /= 2;
	return box && box->end.out[channel].queue.bytes >= limit && wait_for(room, reader, channel);
}

/* When the room as a whole is full, the longest queue answers for it. */
static void relieve(struct room *room)
{
	struct mail *mail = room->mail;
	struct seat *fullest = NULL;
	enum channel fullest_channel = CHANNEL_ORDERED;
	uint32_t bytes = 0;
	if (room->engine->now_us < mail->relieved_us + RELIEF_US)
		return;
	mail->relieved_us = room->engine->now_us;
	for_each_seat (seat, room) {
		const struct box *box = box_of(room, seat);
		for (unsigned channel = 0; box && channel < RELIABLE_CHANNELS; channel++)
			if (box->end.out[channel].queue.bytes > bytes) {
				bytes = box->end.out[channel].queue.bytes;
				fullest = seat;
				fullest_channel = channel;
			}
	}
	if (fullest)
		wait_for(room, fullest, fullest_channel);
}

static struct letter *write_letter(struct mail *mail, const struct dispatch *dispatch)
{
	uint8_t buffer[POSTMARK_BYTES_MAX];
	struct writer postmark = writer_of(buffer, sizeof buffer);
	postmark_write(&postmark, &dispatch->postmark);
	struct letter *letter =
		letter_new(&mail->letters, writer_size(&postmark) + dispatch->data.size);
	if (letter) {
		struct writer writer = writer_of(letter->bytes, letter->size);
		write_bytes(&writer, buffer, writer_size(&postmark));
		write_bytes(&writer, dispatch->data.data, dispatch->data.size);
	}
	return letter;
}

static void hasten(struct room *room, const struct seat *reader, bool at_once)
{
	struct mail_end *end = &box_of(room, reader)->end;
	mail_end_send_by(end, at_once ? end->sent_us + AT_ONCE_GAP_US : room->tick_at_us);
	box_schedule(room, reader);
}

static void deliver_latest(struct room *room, const struct dispatch *dispatch)
{
	struct mail *mail = room->mail;
	uint64_t *dropped = &room->engine->counters->messages_dropped;
	struct letter *letter = mail->letters.used < mail->letters_limit + LATEST_BYTES_SPARE
					? write_letter(mail, dispatch)
					: NULL;
	*dropped += !letter;
	for (unsigned i = 0; letter && i < dispatch->readers; i++) {
		const struct seat *reader = &room->seats[mail->audience[i]];
		struct box *box = seat_is_reachable(reader) ? box_open(room, reader) : NULL;
		if (!box)
			continue;
		*dropped += queue_put_latest(&box->end.latest, &mail->letters, letter,
					     POSTMARK_KEY_BYTES);
		hasten(room, reader, dispatch->at_once);
	}
	letter_release(&mail->letters, letter);
}

static bool make_space(struct room *room, const struct dispatch *dispatch, uint16_t *blocker)
{
	struct mail *mail = room->mail;
	if (mail->letters.used >= mail->letters_limit / 4 * (dispatch->modest ? 4 : 3))
		return false;
	for (unsigned i = 0; i < dispatch->readers; i++) {
		struct seat *reader = &room->seats[mail->audience[i]];
		if (delivery_is_blocked(room, reader, dispatch->channel, dispatch->modest)) {
			*blocker = reader->number + 1;
			return false;
		}
		struct box *box = box_open(room, reader);
		if (!box || (!box->shut && !queue_reserve(&box->end.out[dispatch->channel].queue,
							  &mail->letters)))
			return false;
	}
	return true;
}

bool delivery_make(struct room *room, const struct dispatch *dispatch, uint16_t *blocker)
{
	struct mail *mail = room->mail;
	*blocker = 0;
	if (dispatch->channel == CHANNEL_LATEST) {
		deliver_latest(room, dispatch);
		return true;
	}
	mail->recovery.all_delivered = false;
	struct letter *letter =
		make_space(room, dispatch, blocker) ? write_letter(mail, dispatch) : NULL;
	if (!letter) {
		if (!*blocker)
			relieve(room);
		return false;
	}
	for (unsigned i = 0; i < dispatch->readers; i++) {
		const struct seat *reader = &room->seats[mail->audience[i]];
		struct box *box = box_of(room, reader);
		if (box->shut)
			continue;
		queue_push(&box->end.out[dispatch->channel].queue, letter);
		hasten(room, reader, dispatch->at_once);
	}
	letter_release(&mail->letters, letter);
	return true;
}

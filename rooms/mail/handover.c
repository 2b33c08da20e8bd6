/*
 * The mail in a checkpoint. A handover holds every box, as one text that is cut into parts. Any
 * other checkpoint holds only a mark, which tells whoever starts from it that the mail is lost,
 * and whether its senders know of all that may have been in it.
 */
#include "rooms/mail/office.h"

enum {
	MAIL_LOST = CHECKPOINT_MAIL,
	MAIL_TEXT_SIZE,
	MAIL_TEXT,
	MAIL_RECOVERY_STATE,
	MAIL_SENDERS_KNOW, /* in place of MAIL_LOST */
};

enum { BOX_OWES_LOSS = 1, BOX_RECOVERING = 2, BOX_ASSUMES_NO_LOSS = 4 };

enum {
	CUT_BYTES = 32767,
	/* Others may write after us, and the envelope needs space too. */
	SPARE_BYTES = 1024,
	TEXT_BYTES_MAX = 64 * 1024 * 1024,
};

static uint32_t clear_marks(const struct room *room)
{
	uint32_t places = 0;
	for_each_seat (seat, room) {
		const struct box *box = box_of(room, seat);
		for (unsigned channel = 0; box && channel < RELIABLE_CHANNELS; channel++) {
			const struct letter_queue *queue = &box->end.out[channel].queue;
			for (uint32_t i = 0; i < queue->count; i++)
				queue_at(queue, i)->mark = 0;
			places += queue->count;
		}
	}
	return places;
}

/* A letter is written out where it first stands, and is named by its number after that. */
static void save_out(struct writer *text, const struct mail_out *out, uint32_t *letters)
{
	write_u32(text, out->next);
	write_u32(text, out->sent_end);
	write_u32(text, out->queue.count);
	for (uint32_t i = 0; i < out->queue.count; i++) {
		struct letter *letter = queue_at(&out->queue, i);
		write_u32(text, letter->mark);
		if (letter->mark)
			continue;
		letter->mark = ++*letters;
		write_u32(text, letter->size);
		write_bytes(text, letter->bytes, letter->size);
	}
}

/* The sender still has its letters, so only those that an authority has seen need to move. */
static void save_in(struct writer *text, const struct mail_in *in)
{
	uint64_t dealt_with[MAIL_WINDOW_WORDS];
	memcpy(dealt_with, in->arrived, sizeof dealt_with);
	for (const struct parcel_in *parcel = in->oldest; parcel; parcel = parcel->later)
		for (uint32_t number = parcel->first;
		     number - parcel->first < letter_pieces(parcel->size) &&
		     number - in->next < MAIL_WINDOW;
		     number++)
			bit_clear(dealt_with, number % MAIL_WINDOW);
	write_u32(text, in->next);
	write_bytes(text, dealt_with, sizeof dealt_with);
	for (const struct parcel_in *parcel = in->oldest; parcel; parcel = parcel->later) {
		if (parcel->state == PARCEL_NEW)
			continue;
		write_u8(text, parcel->state);
		write_u32(text, parcel->first);
		write_u32(text, parcel->held);
		write_u32(text, parcel->size);
		write_bytes(text, parcel->bytes, parcel->size);
	}
	write_u8(text, PARCEL_NEW);
}

static void save_text(const struct room *room, struct writer *text)
{
	uint32_t letters = 0;
	write_u32(text, room->mail->era);
	write_u32(text, room->mail->held_serial);
	write_u32(text, clear_marks(room));
	for_each_seat (seat, room) {
		struct box *box = box_of(room, seat);
		if (!box)
			continue;
		write_u16(text, seat->number);
		write_u64(text, box->session);
		write_u32(text, box->end.edition);
		write_u8(text, box->confirmed);
		write_u8(text, box->shut);
		write_u8(text, (box->owes_loss ? BOX_OWES_LOSS : 0) |
				       (box->end.recovering ? BOX_RECOVERING : 0) |
				       (box->assumes_no_loss ? BOX_ASSUMES_NO_LOSS : 0));
		for (unsigned channel = 0; channel < CHANNELS; channel++)
			save_in(text, box_stream(box, channel));
		for (unsigned channel = 0; channel < RELIABLE_CHANNELS; channel++)
			save_out(text, &box->end.out[channel], &letters);
	}
}

/* The text is written far enough ahead for the parts' heads to fit in as it is moved back. */
static bool save_boxes(const struct room *room, struct writer *body)
{
	size_t gap = part_bytes(sizeof(uint32_t)) + 3 * (writer_left(body) / CUT_BYTES + 1);
	if (writer_left(body) < gap + SPARE_BYTES)
		return false;
	struct writer text = writer_of(body->at + gap,
				       min(writer_left(body) - gap - SPARE_BYTES, TEXT_BYTES_MAX));
	save_text(room, &text);
	if (text.failed)
		return false;
	write_part(body, MAIL_TEXT_SIZE, &(uint32_t){(uint32_t)writer_size(&text)},
		   sizeof(uint32_t));
	for (const uint8_t *from = text.start; from < text.at;) {
		size_t size = min((size_t)(text.at - from), CUT_BYTES);
		write_part_head(body, MAIL_TEXT, size);
		memmove(body->at, from, size);
		body->at += size;
		from += size;
	}
	return true;
}

/* All of it or nothing. */
static bool save_all(const struct room *room, struct writer *body)
{
	uint8_t buffer[2 + SEATS_MAX * (sizeof(uint16_t) + sizeof(uint32_t))];
	struct writer part = writer_of(buffer, sizeof buffer), tried = *body;
	recovery_save(room, &part);
	write_part(&tried, MAIL_RECOVERY_STATE, buffer, writer_size(&part));
	if (tried.failed || !save_boxes(room, &tried))
		return false;
	*body = tried;
	return true;
}

void mail_save(const struct room *room, struct writer *body, bool handover)
{
	if (!handover || (room->mail && !save_all(room, body)))
		write_part_head(body, recovery_senders_know(room) ? MAIL_SENDERS_KNOW : MAIL_LOST,
				0);
}

struct loading {
	struct room *room;
	struct reader text;
	struct letter **letters;
	uint32_t letter_count, places;
};

/* The caller becomes one of its users. */
static struct letter *load_letter(struct loading *loading)
{
	uint32_t mark = read_u32(&loading->text);
	if (mark) {
		if (mark > loading->letter_count)
			return NULL;
		loading->letters[mark - 1]->users++;
		return loading->letters[mark - 1];
	}
	struct bytes bytes = read_bytes(&loading->text, read_u32(&loading->text));
	if (!bytes.size || bytes.size > LETTER_BYTES_MAX ||
	    loading->letter_count == loading->places)
		return NULL;
	struct letter *letter = letter_new(&loading->room->mail->letters, bytes.size);
	if (letter) {
		memcpy(letter->bytes, bytes.data, bytes.size);
		loading->letters[loading->letter_count++] = letter;
	}
	return letter;
}

static bool load_out(struct loading *loading, struct mail_out *out)
{
	struct mail_store *store = &loading->room->mail->letters;
	out->next = read_u32(&loading->text);
	out->sent_end = read_u32(&loading->text);
	for (uint32_t left = read_u32(&loading->text); left--;) {
		struct letter *letter =
			queue_reserve(&out->queue, store) ? load_letter(loading) : NULL;
		if (!letter)
			return false;
		queue_push(&out->queue, letter);
		letter_release(store, letter);
	}
	return out->sent_end - out->next <= MAIL_WINDOW;
}

static bool load_in(struct loading *loading, struct box *box, enum channel channel)
{
	struct reader *text = &loading->text;
	struct mail_in *in = box_stream(box, channel);
	uint32_t end = in->next = read_u32(text);
	read_into(text, in->arrived, sizeof in->arrived);
	for (uint8_t state; (state = read_u8(text)) != PARCEL_NEW;) {
		uint32_t first = read_u32(text), held = read_u32(text);
		struct parcel_in *parcel = mail_in_put(in, &loading->room->mail->arrivals, first,
						       read_bytes(text, read_u32(text)));
		if (!parcel || state > PARCEL_REFUSED)
			return false;
		parcel->state = state;
		parcel->held = held;
		end = first + letter_pieces(parcel->size);
	}
	if (channel == CHANNEL_LATEST)
		box->held_latest_end = end;
	return true;
}

static bool load_box(struct loading *loading)
{
	struct room *room = loading->room;
	struct reader *text = &loading->text;
	uint16_t number = read_u16(text);
	struct box *box = number < room->seat_count && !room->mail->boxes[number]
				  ? box_open(room, &room->seats[number])
				  : NULL;
	if (!box)
		return false;
	box->session = read_u64(text);
	box->end.edition = read_u32(text);
	box->confirmed = read_u8(text);
	box->shut = read_u8(text);
	uint8_t flags = read_u8(text);
	box->owes_loss = flags & BOX_OWES_LOSS;
	box->end.recovering = flags & BOX_RECOVERING;
	box->assumes_no_loss = flags & BOX_ASSUMES_NO_LOSS;
	box->sort_at_us = 0;
	bit_set(room->mail->busy, number);
	for (unsigned channel = 0; channel < CHANNELS; channel++)
		if (!load_in(loading, box, channel))
			return false;
	return load_out(loading, &box->end.out[CHANNEL_ORDERED]) &&
	       load_out(loading, &box->end.out[CHANNEL_UNORDERED]);
}

static bool load_text(struct room *room, struct bytes text)
{
	struct loading loading = {.room = room, .text = reader_of(text.data, text.size)};
	room->mail->era = read_u32(&loading.text);
	room->mail->held_serial = read_u32(&loading.text);
	loading.places = read_u32(&loading.text);
	size_t table_bytes = loading.places * sizeof(struct letter *);
	loading.letters =
		loading.places <= text.size ? engine_borrow(room->engine, table_bytes) : NULL;
	bool good = loading.letters != NULL;
	while (good && reader_left(&loading.text))
		good = load_box(&loading);
	engine_return(room->engine, loading.letters, table_bytes);
	return good && !loading.text.failed;
}

static bool gather_text(struct room *room, struct bytes cut)
{
	struct writer *incoming = &room->mail->incoming;
	if (!incoming->start || cut.size > writer_left(incoming))
		return false;
	write_bytes(incoming, cut.data, cut.size);
	if (writer_left(incoming))
		return true;
	bool good = load_text(room, writer_bytes(incoming));
	engine_return(room->engine, incoming->start, writer_size(incoming));
	*incoming = (struct writer){0};
	return good;
}

bool mail_load(struct room *room, struct part *part)
{
	if (part->kind < MAIL_LOST || part->kind > MAIL_SENDERS_KNOW)
		return true;
	struct mail *mail = mail_open(room);
	if (!mail)
		return false;
	if (part->kind == MAIL_LOST || part->kind == MAIL_SENDERS_KNOW) {
		recovery_begin(room, part->kind == MAIL_SENDERS_KNOW);
		return true;
	}
	if (part->kind == MAIL_RECOVERY_STATE)
		return recovery_load(room, &part->body);
	if (part->kind == MAIL_TEXT)
		return gather_text(room, read_rest(&part->body));
	uint32_t size = read_u32(&part->body);
	void *memory = size && size <= TEXT_BYTES_MAX && !mail->incoming.start
			       ? engine_borrow(room->engine, size)
			       : NULL;
	if (memory)
		mail->incoming = writer_of(memory, size);
	return memory != NULL;
}

/* From the log's inputs, any number a frame and of any size, to exactly one for each player. */
#include "client/c/session/internal.h"

static void fit(const tickrelay_session *session, uint8_t *slot, struct bytes input)
{
	memset(slot, 0, session->game.input_bytes);
	if (input.size)
		memcpy(slot, input.data, min(input.size, session->game.input_bytes));
}

static void set_input(tickrelay_session *session, unsigned seat, struct bytes input)
{
	fit(session, session->players.inputs + seat * session->game.input_bytes, input);
}

static void add_player(struct players *players, unsigned seat)
{
	bit_set(players->present, seat);
	players->seat_end = (unsigned)max(players->seat_end, seat + 1);
}

void inputs_reset(tickrelay_session *session)
{
	memset(session->players.inputs, 0, input_set_bytes(session));
	session->players = (struct players){.inputs = session->players.inputs};
}

static void apply(tickrelay_session *session, const struct entry *entry)
{
	struct players *players = &session->players;
	session->info.ended |= entry->kind == ENTRY_END;
	if (entry->seat >= ACTORS_MAX)
		return;
	if (entry->kind == ENTRY_INPUT && bit_test(players->present, entry->seat))
		set_input(session, entry->seat, entry->data);
	if (entry->kind == ENTRY_JOINED)
		add_player(players, entry->seat);
	if (entry->kind == ENTRY_AWAY || entry->kind == ENTRY_LEFT)
		set_input(session, entry->seat, (struct bytes){0});
	if (entry->kind == ENTRY_LEFT)
		bit_clear(players->present, entry->seat);
}

/* The others are the session's business, and must not cause a rollback. */
static bool is_for_step(enum entry_kind kind)
{
	return kind >= ENTRY_START && kind <= ENTRY_END && kind != ENTRY_INPUT_DROPPED;
}

void inputs_take_frame(tickrelay_session *session, tickrelay_bytes entries)
{
	struct reader reader = reader_of(entries.data, entries.size);
	struct writer kept = writer_of(session->entries, sizeof session->entries);
	for (struct entry entry; entry_read(&reader, &entry);) {
		apply(session, &entry);
		if (is_for_step(entry.kind))
			entry_write(&kept, &entry);
	}
	session->entries_size = writer_size(&kept);
}

static uint8_t *early_bytes(const tickrelay_session *session, unsigned seat, uint32_t frame)
{
	return session->early_bytes +
	       ((size_t)seat * EARLY_FRAMES + frame % EARLY_FRAMES) * session->game.input_bytes;
}

void inputs_note_early(tickrelay_session *session, uint16_t seat, uint32_t frame, uint16_t sequence,
		       struct bytes input)
{
	if (seat >= ACTORS_MAX || frame - session->info.confirmed_frames >= EARLY_FRAMES)
		return;
	session->early[seat][frame % EARLY_FRAMES] = (struct early_input){frame + 1, sequence};
	fit(session, early_bytes(session, seat, frame), input);
}

const struct early_input *inputs_find_early(const tickrelay_session *session, uint16_t seat,
					    uint32_t frame)
{
	const struct early_input *early =
		seat < ACTORS_MAX ? &session->early[seat][frame % EARLY_FRAMES] : NULL;
	return early && early->next_frame == frame + 1 ? early : NULL;
}

void inputs_predict(const tickrelay_session *session, uint32_t frame, const uint8_t *before,
		    uint8_t *inputs)
{
	size_t size = session->game.input_bytes;
	memcpy(inputs, before, input_set_bytes(session));
	for (unsigned seat = 0; seat < session->players.seat_end; seat++)
		if (bit_test(session->players.present, seat) &&
		    inputs_find_early(session, (uint16_t)seat, frame))
			memcpy(inputs + seat * size, early_bytes(session, seat, frame), size);
}

size_t inputs_write_trailer(const tickrelay_session *session, uint8_t *trailer)
{
	size_t size = session->game.input_bytes;
	struct writer writer = writer_of(trailer, ACTORS_MAX * (1 + size) + 1);
	for (unsigned seat = 0; seat < session->players.seat_end; seat++) {
		if (!bit_test(session->players.present, seat))
			continue;
		write_u8(&writer, (uint8_t)seat);
		write_bytes(&writer, session->players.inputs + seat * size, size);
	}
	write_u8(&writer, (uint8_t)(writer_size(&writer) / (1 + size)));
	return writer_size(&writer);
}

bool inputs_take_trailer(tickrelay_session *session, tickrelay_bytes *snapshot)
{
	if (!snapshot->size)
		return false;
	size_t size = snapshot->data[--snapshot->size] * (1 + session->game.input_bytes);
	if (size > snapshot->size)
		return false;
	snapshot->size -= size;
	inputs_reset(session);
	for (struct reader reader = reader_of(snapshot->data + snapshot->size, size);
	     reader_left(&reader);) {
		uint8_t seat = read_u8(&reader);
		if (seat >= ACTORS_MAX)
			return false;
		add_player(&session->players, seat);
		set_input(session, seat, read_bytes(&reader, session->game.input_bytes));
	}
	return true;
}

/* A session without a room: replays, local games and the sync test. */
#include <stdio.h>

#include "client/c/session/internal.h"

/* Whether the game's present state is the one that it had here before. */
static void compare(tickrelay_session *session, const struct saved_state *expected, uint32_t frame)
{
	const struct saved_state *found = &session->spare_state;
	timeline_save_into(session, &session->spare_state);
	size_t same = 0;
	while (same < min(found->size, expected->size) &&
	       found->bytes[same] == expected->bytes[same])
		same++;
	if (session->failure || same == max(found->size, expected->size))
		return;
	session->failure = TICKRELAY_OUT_OF_SYNC;
	session->info.mismatch_frame = frame;
	session->info.mismatch_byte = same;
}

/* Only the newest entries and players are kept, so no rollback crosses a frame that has entries. */
static void roll_back_and_compare(tickrelay_session *session, uint32_t newest)
{
	uint32_t plain_frames =
		session->entries_size ? 1 : newest + 1 - session->last_entries_frame;
	uint32_t depth = (uint32_t)min(session->ring_size - 1, plain_frames);
	uint32_t first = newest + 1 - depth;
	timeline_state(session, newest + 1);
	timeline_roll_back(session, first);
	compare(session, timeline_state(session, first), first);
	for (uint32_t frame = first; frame <= newest; frame++) {
		struct saved_state *expected = timeline_state(session, frame + 1);
		size_t entries_size = frame == newest ? session->entries_size : 0;
		/* Marked as predicted wherever a room could have it so, as no rule may read the
		 * mark. */
		timeline_step(session, entries_size > 0, entries_size);
		compare(session, expected, frame);
		expected->is_valid = true;
	}
	if (session->entries_size)
		session->last_entries_frame = newest + 1;
}

tickrelay_status tickrelay_session_play(tickrelay_session *session, const tickrelay_frame *frame)
{
	if (session->client || session->is_stepping)
		return TICKRELAY_NOT_ALLOWED;
	if (session->failure)
		return session->failure;
	if (frame->number != session->info.confirmed_frames ||
	    frame->entries.size > FRAME_BYTES_MAX)
		return TICKRELAY_INVALID;
	if (session->options.sync_test)
		timeline_state(session, frame->number);
	timeline_confirm(session, frame);
	if (session->options.sync_test)
		roll_back_and_compare(session, frame->number);
	session->info.fraction = 1;
	return session->failure;
}

static void write_start(struct writer *entries, uint16_t players)
{
	static const uint8_t SEED[SEED_BYTES] = "a local session";
	entry_write(entries, &(struct entry){ENTRY_START, .seed = {SEED, sizeof SEED}});
	for (uint16_t seat = 0; seat < players; seat++) {
		char name[16];
		int size = snprintf(name, sizeof name, "player %u", seat);
		entry_write(entries,
			    &(struct entry){ENTRY_SEAT, seat,
					    .name = {(const uint8_t *)name, (size_t)size}});
		entry_write(entries, &(struct entry){ENTRY_JOINED, .seat = seat});
	}
}

tickrelay_status tickrelay_session_play_local(tickrelay_session *session, uint16_t players)
{
	const tickrelay_game *game = &session->game;
	uint32_t frame = session->info.confirmed_frames;
	if (session->client || session->is_stepping || !game->input)
		return TICKRELAY_NOT_ALLOWED;
	if (!players || players > PLAYERS_MAX || (frame && players != session->players.seat_end))
		return TICKRELAY_INVALID;
	struct writer entries = writer_of(session->local_frame, FRAME_BYTES_MAX);
	if (!frame)
		write_start(&entries, players);
	for (uint16_t seat = 0; seat < players && !session->failure; seat++) {
		game->input(game->context, frame, seat,
			    memset(session->spare_inputs, 0, game->input_bytes));
		input_entry_write(&entries, seat, (uint16_t)frame,
				  (struct bytes){session->spare_inputs, game->input_bytes});
	}
	return tickrelay_session_play(
		session, &(tickrelay_frame){frame, {entries.start, writer_size(&entries)}});
}

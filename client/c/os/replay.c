/* Playback: the public face of protocol/replay_reader.h. */
#include "client/c/base/client_state.h"
#include "client/c/os/platform.h"
#include "protocol/replay_reader.h"

tickrelay_status tickrelay_replay_open(tickrelay_replay **replay, const char *path)
{
	struct replay_reader *reader = NULL;
	enum replay_status status = replay_reader_open(&reader, platform_file_open(path));

	*replay = (tickrelay_replay *)reader;
	switch (status) {
	case REPLAY_OK:
		return TICKRELAY_OK;
	case REPLAY_TOO_NEW:
		return TICKRELAY_TOO_NEW;
	case REPLAY_SYSTEM_ERROR:
		return TICKRELAY_SYSTEM_ERROR;
	default:
		return TICKRELAY_BAD_REPLAY;
	}
}

void tickrelay_replay_close(tickrelay_replay *replay)
{
	replay_reader_close((struct replay_reader *)replay);
}

bool tickrelay_replay_next(tickrelay_replay *replay, tickrelay_frame *frame)
{
	struct replay_frame next;
	if (!replay_reader_next((struct replay_reader *)replay, &next))
		return false;
	*frame = (tickrelay_frame){next.number, {next.entries.data, next.entries.size}};
	return true;
}

void tickrelay_replay_get_info(const tickrelay_replay *replay, tickrelay_replay_info *info)
{
	const struct replay_reader *reader = (const struct replay_reader *)replay;
	tickrelay_replay_info known = {
		.room = reader->header.room,
		.tick_hz = reader->header.tick_hz,
		.frames_missing = reader->progress.frames_missing,
		.damaged = replay_reader_damaged(reader),
		.complete = replay_is_complete(&reader->progress),
	};
	export_struct(info, &known, sizeof known);
}

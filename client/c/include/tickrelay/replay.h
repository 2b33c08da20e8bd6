/* Playback of a replay file, whose path is UTF-8. These calls alone wait, for the disk. */
#ifndef TICKRELAY_REPLAY_H
#define TICKRELAY_REPLAY_H

#include "frames.h"

#ifdef __cplusplus
extern "C" {
#endif

typedef struct tickrelay_replay tickrelay_replay;

typedef struct tickrelay_replay_info {
	size_t size;
	const char *room;
	uint32_t tick_hz;
	/* Of what has been read so far: */
	uint32_t frames_missing;
	bool damaged;  /* reading stopped at a cut or corrupt block */
	bool complete; /* the match's end was reached, with no frame missing */
} tickrelay_replay_info;

TICKRELAY_API tickrelay_status tickrelay_replay_open(tickrelay_replay **replay, const char *path);
TICKRELAY_API void tickrelay_replay_close(tickrelay_replay *replay);

/* False at the end. The frame lasts until the next call. */
TICKRELAY_API bool tickrelay_replay_next(tickrelay_replay *replay, tickrelay_frame *frame);
TICKRELAY_API void tickrelay_replay_get_info(const tickrelay_replay *replay,
					     tickrelay_replay_info *info);

#ifdef __cplusplus
}
#endif

#endif

/* Stands for replay.c in a build without zstd, so that a game links with either. */
#include "client/c/include/tickrelay.h"

tickrelay_status tickrelay_replay_open(tickrelay_replay **replay, const char *path)
{
	(void)path;
	*replay = NULL;
	return TICKRELAY_UNSUPPORTED;
}

void tickrelay_replay_close(tickrelay_replay *replay)
{
	(void)replay;
}

bool tickrelay_replay_next(tickrelay_replay *replay, tickrelay_frame *frame)
{
	(void)replay, (void)frame;
	return false;
}

void tickrelay_replay_get_info(const tickrelay_replay *replay, tickrelay_replay_info *info)
{
	(void)replay, (void)info;
}

#include "client/include/tickrelay.h"
#include "protocol/reasons.h"

const char *tickrelay_status_text(tickrelay_status status)
{
	static const char *const TEXTS[] = {
		[TICKRELAY_OK] = "no error",
		[TICKRELAY_FULL] = "the send queue is full; pump the client and try again",
		[TICKRELAY_TOO_LARGE] = "larger than the protocol or the room's settings allow",
		[TICKRELAY_TOO_FAR_AHEAD] = "the frame is more than 1024 ahead of the relay's",
		[TICKRELAY_NOT_JOINED] = "the client has left, or its room has ended",
		[TICKRELAY_NOT_ALLOWED] = "a spectator cannot send this",
		[TICKRELAY_BAD_TICKET] = "not a ticket, or one that was cut short or changed",
		[TICKRELAY_TOO_NEW] = "made by a later release of tickrelay; upgrade the library",
		[TICKRELAY_BAD_REPLAY] = "not a replay file, or one whose header is damaged",
		[TICKRELAY_NO_MEMORY] = "out of memory",
		[TICKRELAY_SYSTEM_ERROR] = "a system call failed; see errno",
	};
	return (size_t)status < sizeof TEXTS / sizeof *TEXTS ? TEXTS[status] : "unknown";
}

const char *tickrelay_reason_name(tickrelay_reason reason)
{
	return reason_name(reason);
}

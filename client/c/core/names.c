#include "client/c/include/tickrelay.h"
#include "protocol/reasons.h"
#include "protocol/state.h"

uint32_t tickrelay_version(void)
{
	return TICKRELAY_VERSION_NUMBER;
}

const char *tickrelay_status_text(tickrelay_status status)
{
	static const char *const TEXTS[] = {
		[TICKRELAY_OK] = "no error",
		[TICKRELAY_FULL] = "the send queue is full; pump the client and try again",
		[TICKRELAY_TOO_LARGE] = "larger than the protocol or the room's settings allow",
		[TICKRELAY_TOO_FAR_AHEAD] = "the frame is more than 1024 ahead of the relay's",
		[TICKRELAY_NOT_JOINED] = "the client is not in its room yet, or no longer",
		[TICKRELAY_NOT_ALLOWED] = "the seat's role or the room's mode does not allow this",
		[TICKRELAY_BAD_TICKET] = "not a ticket, or one that was cut short or changed",
		[TICKRELAY_TOO_NEW] = "made by a later release of tickrelay; upgrade the library",
		[TICKRELAY_BAD_REPLAY] = "not a replay file, or one whose header is damaged",
		[TICKRELAY_NO_MEMORY] = "out of memory",
		[TICKRELAY_SYSTEM_ERROR] = "a system call failed; see errno",
		[TICKRELAY_INVALID] =
			"no such channel, seat or property, or a value of the wrong size or form",
		[TICKRELAY_NO_SUCH_ENTITY] = "no entity with that id is in sight",
		[TICKRELAY_EXISTS] = "an entity has that id already",
		[TICKRELAY_UNSUPPORTED] = "this library was built without zstd, which replays need",
		[TICKRELAY_OUT_OF_SYNC] = "the game's state came out otherwise after a rollback",
	};
	return (size_t)status < sizeof TEXTS / sizeof *TEXTS ? TEXTS[status] : "unknown";
}

const char *tickrelay_reason_name(tickrelay_reason reason)
{
	return reason_name(reason);
}

const char *tickrelay_fault_name(tickrelay_fault fault)
{
	return fault_name(fault);
}

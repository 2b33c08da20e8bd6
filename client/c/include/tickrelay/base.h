/* What every part of the library shares: its version, limits, statuses and plain types. */
#ifndef TICKRELAY_BASE_H
#define TICKRELAY_BASE_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
/* Braces would draw a warning about the fields that they leave out. */
extern "C++" {
template <typename Struct> inline Struct tickrelay_init()
{
	Struct value = Struct();
	value.size = sizeof value;
	return value;
}
}
#define TICKRELAY_INIT(type) tickrelay_init<type>()
extern "C" {
#else
#define TICKRELAY_INIT(type) \
	{ \
		.size = sizeof(type) \
	}
#endif

/* On Windows, define TICKRELAY_STATIC to link the static library. */
#if defined(_WIN32) && defined(TICKRELAY_BUILDING_DLL)
#define TICKRELAY_API __declspec(dllexport)
#elif defined(_WIN32) && !defined(TICKRELAY_STATIC)
#define TICKRELAY_API __declspec(dllimport)
#elif !defined(_WIN32) && defined(__GNUC__)
#define TICKRELAY_API __attribute__((visibility("default")))
#else
#define TICKRELAY_API
#endif

/* 10000 * major + 100 * minor + patch: of this header, and of the library that is running. */
#define TICKRELAY_VERSION_NUMBER 200
TICKRELAY_API uint32_t tickrelay_version(void);

#define TICKRELAY_DATAGRAM_MAX 1200
#define TICKRELAY_INPUT_MAX 1024
#define TICKRELAY_RESULT_MAX 256
#define TICKRELAY_LOG_MAX (256 * 1024)
#define TICKRELAY_SEED_BYTES 16
#define TICKRELAY_MESSAGE_MAX (64 * 1024)
#define TICKRELAY_LATEST_MAX 1024
#define TICKRELAY_NO_SEAT 0xffff

typedef enum tickrelay_status {
	TICKRELAY_OK,
	TICKRELAY_FULL, /* the queue is full and nothing was taken: try again after a pump */
	TICKRELAY_TOO_LARGE,
	TICKRELAY_TOO_FAR_AHEAD,
	TICKRELAY_NOT_JOINED,  /* not yet, or no longer */
	TICKRELAY_NOT_ALLOWED, /* by the seat's role or the room's settings */
	TICKRELAY_BAD_TICKET,
	TICKRELAY_TOO_NEW, /* a ticket or replay from a later release */
	TICKRELAY_BAD_REPLAY,
	TICKRELAY_NO_MEMORY,
	TICKRELAY_SYSTEM_ERROR, /* see errno, or for a socket on Windows WSAGetLastError() */
	TICKRELAY_INVALID,      /* no such channel, seat or property, or a malformed value */
	TICKRELAY_NO_SUCH_ENTITY,
	TICKRELAY_EXISTS,
	TICKRELAY_UNSUPPORTED, /* replays, in a library that was built without zstd */
	TICKRELAY_OUT_OF_SYNC  /* a sync test has failed */
} tickrelay_status;

/* Fails under -fshort-enums, which would lay the structs out differently from the library's. */
typedef char tickrelay_enums_must_have_32_bits[sizeof(tickrelay_status) == 4 ? 1 : -1];

typedef enum tickrelay_role {
	TICKRELAY_PLAYER,
	TICKRELAY_SPECTATOR,
	TICKRELAY_AUTHORITY
} tickrelay_role;

/* Why a seat was given up, a connection closed or a room ended. */
typedef enum tickrelay_reason {
	TICKRELAY_REASON_NONE,
	TICKRELAY_REASON_QUIT,
	TICKRELAY_REASON_TIMED_OUT,
	TICKRELAY_REASON_KICKED,
	TICKRELAY_REASON_REPLACED,
	TICKRELAY_REASON_TICKET_EXPIRED,
	TICKRELAY_REASON_TICKET_REVOKED,
	TICKRELAY_REASON_NO_SUCH_ROOM,
	TICKRELAY_REASON_HISTORY_GONE,
	TICKRELAY_REASON_NO_SUCH_FRAME,
	TICKRELAY_REASON_CLOSED,
	TICKRELAY_REASON_EVERYONE_LEFT,
	TICKRELAY_REASON_NOBODY_JOINED,
	TICKRELAY_REASON_TIME_LIMIT,
	TICKRELAY_REASON_UNREACHABLE,
	TICKRELAY_REASON_SHUTDOWN,
	TICKRELAY_REASON_TOO_SLOW,
	/* As UNREACHABLE, but a relay said that it does not speak this library's protocol. */
	TICKRELAY_REASON_VERSION_MISMATCH,
	TICKRELAY_REASON_FINISHED
} tickrelay_reason;

/* These, and tickrelay_fault_name(), give static text for any value. */
TICKRELAY_API const char *tickrelay_status_text(tickrelay_status status);
TICKRELAY_API const char *tickrelay_reason_name(tickrelay_reason reason);

typedef struct tickrelay_bytes {
	const uint8_t *data;
	size_t size;
} tickrelay_bytes;

#ifdef __cplusplus
}
#endif

#endif

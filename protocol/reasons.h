/* The small enumerations that travel as numbers and are shown as words. Numbers never change. */
#pragma once

#define ROLES(X) \
	X(ROLE_PLAYER, "player") \
	X(ROLE_SPECTATOR, "spectator") \
	X(ROLE_AUTHORITY, "authority")

/* Why a seat was given up, a join refused, a connection closed or a room ended. */
#define REASONS(X) \
	X(REASON_NONE, "none") \
	X(REASON_QUIT, "quit") \
	X(REASON_TIMED_OUT, "timed_out") \
	X(REASON_KICKED, "kicked") \
	X(REASON_REPLACED, "replaced") \
	X(REASON_TICKET_EXPIRED, "ticket_expired") \
	X(REASON_TICKET_REVOKED, "ticket_revoked") \
	X(REASON_NO_SUCH_ROOM, "no_such_room") \
	X(REASON_HISTORY_GONE, "history_gone") \
	X(REASON_NO_SUCH_FRAME, "no_such_frame") \
	X(REASON_CLOSED, "closed") \
	X(REASON_EVERYONE_LEFT, "everyone_left") \
	X(REASON_NOBODY_JOINED, "nobody_joined") \
	X(REASON_TIME_LIMIT, "time_limit") \
	X(REASON_UNREACHABLE, "unreachable") \
	X(REASON_SHUTDOWN, "shutdown") \
	X(REASON_TOO_SLOW, "too_slow") \
	X(REASON_VERSION_MISMATCH, "version_mismatch") \
	X(REASON_FINISHED, "finished")

#define SEAT_STATES(X) \
	X(SEAT_FREE, "free") \
	X(SEAT_RESERVED, "reserved") \
	X(SEAT_CONNECTED, "connected") \
	X(SEAT_AWAY, "away") \
	X(SEAT_LEFT, "left")

#define ROOM_STATES(X) \
	X(ROOM_WAITING, "waiting") \
	X(ROOM_RUNNING, "running") \
	X(ROOM_PAUSED, "paused") \
	X(ROOM_CLOSING, "closing") \
	X(ROOM_CLOSED, "closed") \
	X(ROOM_MOVED, "moved")

#define AS_ENUMERATOR(symbol, ...) symbol,
enum role { ROLES(AS_ENUMERATOR) ROLE_COUNT };
enum reason { REASONS(AS_ENUMERATOR) };
enum seat_state { SEAT_STATES(AS_ENUMERATOR) SEAT_STATE_COUNT };
enum room_state { ROOM_STATES(AS_ENUMERATOR) };

/* Each gives "unknown" for a number from a later version. */
const char *role_name(unsigned role);
const char *reason_name(unsigned reason);
const char *seat_state_name(unsigned state);
const char *room_state_name(unsigned state);

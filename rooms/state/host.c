/* Electing the host, by link quality. */

#include "rooms/room/reports.h"
#include "rooms/state/interest.h"

enum {
	RETRY_US = 50 * US_PER_MS,
	REJOIN_US = US_PER_S,
	/* A link that loses everything counts as this much slower. */
	LOSS_PENALTY_US = US_PER_S,
	/* A rotation skips those whose link is worse than twice the best and this. */
	ROTATION_MARGIN_US = 50 * US_PER_MS,
	/*
	 * Over TCP each loss is a stall, and one in thirty outlasts the timeout. So a link that
	 * keeps stalling and coming back is given more time.
	 */
	STALL_MS = 75,
	STALL_MEMORY_US = 5 * US_PER_S,
	STALLS_REMEMBERED = 6,
	STALLING_TIMEOUTS_MAX = 10,
};

struct seat *state_room_host(const struct room *room)
{
	uint16_t seat = room->state_room->host.seat;
	return seat == NO_HOST ? NULL : &room->seats[seat];
}

static uint64_t timeout_us(const struct room *room)
{
	return (uint64_t)room->settings.host_timeout_ms * US_PER_MS;
}

static uint64_t silence_us(const struct room *room, const struct seat *seat)
{
	return (uint64_t)(room->engine->now_ms - seat->heard_ms) * US_PER_MS;
}

static uint64_t timeouts_allowed(const struct room *room, const struct seat *seat)
{
	uint64_t now_us = room->engine->now_us;
	uint64_t stalls = divide_up(max(member_of(room, seat)->stalls_until_us, now_us) - now_us,
				    STALL_MEMORY_US);
	return min(max(stalls * stalls, 1), STALLING_TIMEOUTS_MAX);
}

void host_note_report(struct room *room, const struct seat *seat, bool declines)
{
	struct member *member = member_of(room, seat);
	uint64_t now_us = room->engine->now_us;
	uint64_t gap_us = (uint64_t)(room->engine->now_ms - member->held_ms) * US_PER_MS;
	uint64_t usual_us =
		min(room->period_us, seat == state_room_host(room) ? HOST_HEARTBEAT_US : NEVER);
	/* A gap that lost packets explain is no stall. */
	uint64_t late_us =
		gap_us - min(gap_us, usual_us * (seat->link.highest - member->held_packet));
	if (late_us > STALL_MS * US_PER_MS && late_us < timeout_us(room))
		member->stalls_until_us =
			min(max(member->stalls_until_us, now_us) + STALL_MEMORY_US,
			    now_us + (uint64_t)STALLS_REMEMBERED * STALL_MEMORY_US);
	member->held_ms = room->engine->now_ms;
	member->held_packet = seat->link.highest;
	if (declines != member->declines_host)
		room_wake_by(room, now_us);
	member->declines_host = declines;
}

static uint64_t slowness_us(const struct seat *seat)
{
	return link_timeout_us(&seat->link) +
	       (uint64_t)seat->link.loss * LOSS_PENALTY_US / LOSS_ONE;
}

static bool is_candidate(const struct room *room, const struct seat *seat)
{
	return seat_is_reachable(seat) && seat->number != room->state_room->host.seat &&
	       seat_detail(room, seat)->role == ROLE_PLAYER &&
	       silence_us(room, seat) < timeout_us(room) / 2 + room->period_us;
}

static bool declines(const struct room *room, const struct seat *seat)
{
	return member_of(room, seat)->declines_host;
}

static bool is_better(const struct room *room, const struct seat *seat, const struct seat *other)
{
	if (declines(room, seat) != declines(room, other))
		return declines(room, other);
	return slowness_us(seat) < slowness_us(other);
}

/* One who declines is better than none. */
static struct seat *best_linked(const struct room *room)
{
	struct seat *best = NULL;
	for_each_actor (seat, room)
		if (is_candidate(room, seat) && (!best || is_better(room, seat, best)))
			best = seat;
	return best;
}

static struct seat *next_in_turn(const struct room *room, struct seat *best)
{
	struct seat *next = best;
	for_each_actor (seat, room)
		if (is_candidate(room, seat) && !declines(room, seat) &&
		    slowness_us(seat) <= 2 * slowness_us(best) + ROTATION_MARGIN_US &&
		    member_of(room, seat)->hosted < member_of(room, next)->hosted)
			next = seat;
	return next;
}

static void begin_term(struct room *room, uint16_t seat, uint16_t term, uint64_t grace_us)
{
	struct host *host = &room->state_room->host;
	uint64_t now_us = room->engine->now_us, rotate_s = room->settings.host_rotate_s;
	*host = (struct host){.seat = seat,
			      .term = term,
			      .elections = host->elections + 1,
			      .safe_until_us = now_us + grace_us,
			      .rotate_at_us = rotate_s ? now_us + rotate_s * US_PER_S : NEVER};
	if (seat != NO_HOST)
		room->state_room->members[seat].hosted = host->elections;
}

void host_restore(struct room *room, uint16_t seat, uint16_t term)
{
	begin_term(room, seat, term, REJOIN_US);
}

static void elect(struct room *room, struct seat *seat)
{
	struct seat *deposed = state_room_host(room);
	if (deposed)
		interest_restart(&member_of(room, deposed)->interest);
	if (seat)
		interest_restart(&member_of(room, seat)->interest);
	/* It sends only once a tick until it has heard. */
	begin_term(room, seat ? seat->number : NO_HOST, room->state_room->host.term + 1,
		   room->period_us + timeout_us(room));
	room->engine->counters->host_changes += seat != NULL;
	room_request_checkpoint(room);
	struct ipc_event event = {
		.kind = EVENT_HOST, .frame = room->head.frame, .seat_count = seat != NULL};
	report_event(room, event, &room->state_room->host.seat, (struct bytes){0});
}

void host_note_departure(struct room *room, const struct seat *seat)
{
	if (seat == state_room_host(room))
		elect(room, best_linked(room));
}

static uint64_t silent_at_us(const struct room *room, const struct seat *host)
{
	uint64_t limit_us = timeout_us(room) * timeouts_allowed(room, host);
	uint64_t left_us = limit_us - min(silence_us(room, host), limit_us);
	return max(room->engine->now_us + left_us, room->state_room->host.safe_until_us);
}

/* A silent host keeps its place until there is someone to take it, or it is away. */
static void replace_if_due(struct room *room)
{
	const struct seat *host = state_room_host(room);
	uint64_t now_us = room->engine->now_us;
	bool gone = host && host->state != SEAT_CONNECTED;
	bool failing = !host || gone || now_us >= silent_at_us(room, host);
	if (!failing && !declines(room, host) && now_us < room->state_room->host.rotate_at_us)
		return;
	struct seat *best = best_linked(room);
	if (failing && (best || gone))
		elect(room, best);
	else if (best && !declines(room, best))
		elect(room, declines(room, host) ? best : next_in_turn(room, best));
}

uint64_t state_room_poll(struct room *room)
{
	struct host *host = &room->state_room->host;
	uint64_t now_us = room->engine->now_us;
	if (!room->settings.host || (room->state != ROOM_RUNNING && room->state != ROOM_PAUSED))
		return NEVER;
	if (room->freeze) {
		host->safe_until_us = now_us + REJOIN_US;
		return now_us + RETRY_US;
	}
	replace_if_due(room);
	const struct seat *seat = state_room_host(room);
	uint64_t due_us = seat && !declines(room, seat)
				  ? min(silent_at_us(room, seat), host->rotate_at_us)
				  : 0;
	return due_us > now_us ? due_us : now_us + RETRY_US;
}

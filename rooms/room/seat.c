#include "rooms/room/engine_state.h"
#include "rooms/room/history_window.h"
#include "rooms/room/reports.h"

enum {
	LOSSY_CLOSE_COPIES = 3,
	/* The first may have begun with an old snapshot, and so with little time. */
	FAILED_CATCH_UPS_MAX = 2,
	/* A longer silence is an outage, which says nothing of the link's speed. */
	RESPONSIVE_MS = 1000,
};

void seat_set_state(struct room *room, struct seat *seat, enum seat_state state)
{
	struct engine *engine = room->engine;
	assert(state != SEAT_FREE && seat_is_held(seat));
	assert(state != SEAT_AWAY || seat->state == SEAT_CONNECTED);
	engine->counters->players -= seat->state == SEAT_CONNECTED;
	engine->counters->players += state == SEAT_CONNECTED;
	seat->state = state;
	if (state != SEAT_CONNECTED) {
		seat->flags &= ~SEAT_BEHIND;
		seat_detail(room, seat)->loading = NULL;
		window_close(room, &seat_detail(room, seat)->window);
		window_close(room, &seat_detail(room, seat)->join_window);
		/* A large room has few keepers, so another must be chosen. */
		if (seat_detail(room, seat)->keeper && room_seats_used(room) > KEEPERS_MAX)
			room_request_checkpoint(room);
	}
	if (!(seat->flags & SEAT_SPECTATING))
		room_add_pending(room, PENDING_ROSTER);
	room_wake_by(room, engine->now_us);
}

void seat_go_away(struct room *room, struct seat *seat)
{
	enum { QUEUE_GRACE_MS_MAX = 10000 };
	uint64_t grace_ms = room->settings.grace_ms;
	/* Strangers should not wait for one who has closed the page. */
	if (room->state == ROOM_WAITING && *room->identity.key)
		grace_ms = min(grace_ms, QUEUE_GRACE_MS_MAX);
	seat->flags &= ~SEAT_KEYED;
	seat_detail(room, seat)->held_until_us = room->engine->now_us + grace_ms * US_PER_MS;
	seat_set_state(room, seat, SEAT_AWAY);
	report_seat_event(room, EVENT_AWAY, seat);
}

void seat_send_close(struct room *room, struct seat *seat, enum reason reason)
{
	/* The room may be gone before the client's next datagram could ask for it again. */
	bool is_last_chance = seat->state == SEAT_CONNECTED && link_is_lossy(&seat->link);
	for (int copies = is_last_chance ? LOSSY_CLOSE_COPIES : 1; copies; copies--) {
		struct writer parts = notice_begin(room);
		write_part(&parts, PART_CLOSE, &(uint8_t){reason}, 1);
		notice_send(room, seat, &parts);
	}
}

struct seat_quality seat_quality(const struct room *room, const struct seat *seat)
{
	const struct link *link = &seat->link;
	struct seat_quality quality = seat_detail(room, seat)->quality;
	quality.packets_up += link->highest - LINK_ORIGIN;
	quality.lost_up += link->highest - link->received;
	quality.packets_down += link->acked - LINK_ORIGIN;
	quality.lost_down += link->acked - min(link->delivered, link->acked);
	if (link->acked != LINK_ORIGIN) {
		quality.rtt_us = link->rtt_us;
		quality.jitter_us = link->jitter_us;
	}
	return quality;
}

bool seat_is_too_slow(const struct seat_detail *detail)
{
	return detail->failed_catch_ups >= FAILED_CATCH_UPS_MAX;
}

void seat_abandon_catch_up(struct room *room, struct seat *seat)
{
	struct seat_detail *detail = seat_detail(room, seat);
	/* Without snapshots it goes on from the disk where it was, so nothing is lost. */
	bool starts_over = room->snapshots || room->is_state_room;
	detail->failed_catch_ups += starts_over && seat->flags & SEAT_BEHIND &&
				    room->engine->now_ms - seat->heard_ms < RESPONSIVE_MS;
	seat_send_close(room, seat,
			seat_is_too_slow(detail) ? REASON_TOO_SLOW : REASON_HISTORY_GONE);
	seat_go_away(room, seat);
}

#include "rooms/tick/seal.h"

#include "rooms/failover/evictions.h"
#include "rooms/lockstep/desyncs.h"
#include "rooms/lockstep/snapshots.h"
#include "rooms/room/engine_state.h"
#include "rooms/room/roster.h"
#include "rooms/rx/inputs.h"

static void log_news_before_inputs(struct room *room, struct frame *frame, unsigned news)
{
	if (news & NEWS_RESUMED)
		frame_add(frame, &(struct entry){.kind = ENTRY_RESUMED});
	if (news & NEWS_ROSTER)
		roster_log_arrivals(room, frame);
}

static void log_news_after_inputs(struct room *room, struct frame *frame, unsigned news)
{
	if (news & NEWS_ROSTER) {
		roster_log_departures(room, frame);
		evictions_log(room, frame);
	}
	if (news & NEWS_DESYNC)
		desyncs_log(room, frame);
	snapshots_log(room, frame, news);
	if (news & NEWS_END)
		frame_add(frame, &(struct entry){.kind = ENTRY_END, .reason = room->end_reason});
	else if (news & NEWS_PAUSED)
		frame_add(frame, &(struct entry){.kind = ENTRY_PAUSED});
}

struct digest_job seal_frame(struct room *room)
{
	struct frame frame;
	unsigned news = room->news;
	room->news = 0;
	room->engine->counters->frames++;

	frame_begin(&frame, room);
	if (__builtin_expect(news, 0))
		log_news_before_inputs(room, &frame, news);
	inputs_log(room, &frame);
	if (__builtin_expect(news, 0))
		log_news_after_inputs(room, &frame, news);
	return frame_finish(&frame);
}

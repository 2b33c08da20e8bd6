#include "protocol/pacer.h"

#include <assert.h>

enum {
	WINDOW_FIRST = 48,
	WINDOW_MIN = 8,
	WINDOW_MAX = 1024,
	QUEUE_HIGH_US = 30 * US_PER_MS,
	QUEUE_GOAL_US = 20 * US_PER_MS,
	TIMEOUT_SLACK_US_MAX = 150 * US_PER_MS,
	EXTREME_LOSS = LOSS_ONE * 40 / 100,
	/* Timers are coarse, so some unused time is kept, and retransmissions may borrow some. */
	CREDIT_US = 2 * US_PER_MS,
	RESEND_DEBT_US = 4 * US_PER_MS,
};

struct pacer pacer_start(const struct link *link)
{
	return (struct pacer){
		.min_rtt_us = link->rtt_us, .window = WINDOW_FIRST, .acked = link->acked};
}

void pacer_adapt(struct pacer *pacer, const struct link *link)
{
	uint32_t newly_acked = link->acked - pacer->acked;
	uint64_t used = min(link_in_flight(link) + (uint64_t)newly_acked, pacer->window);
	uint64_t window = pacer->window;
	pacer->acked = link->acked;
	pacer->min_rtt_us = (uint32_t)min(pacer->min_rtt_us, link->rtt_us);

	bool queueing = link->rtt_us > pacer->min_rtt_us + QUEUE_HIGH_US + 2 * link->jitter_us;
	if (!queueing && link->loss < EXTREME_LOSS) {
		/* Doubles each round trip at first, and later grows by a quarter. */
		uint32_t growth = pacer->shrunk_at
					  ? link->acked / 4 - (link->acked - newly_acked) / 4
					  : newly_acked;
		if (2 * used >= window)
			window += growth;
	} else if (link->acked > pacer->shrunk_at) {
		window = queueing ? used * (pacer->min_rtt_us + QUEUE_GOAL_US) / link->rtt_us
				  : used * 3 / 4;
		window = max(window, used / 2);
		pacer->shrunk_at = link->sent;
	}
	pacer->window = (uint32_t)min(max(window, WINDOW_MIN), WINDOW_MAX);
}

/* One hiccup inflates the estimates for seconds, just when there is most to resend. */
static uint64_t timeout_us(const struct pacer *pacer, const struct link *link)
{
	return min(link_timeout_us(link), pacer->min_rtt_us + TIMEOUT_SLACK_US_MAX);
}

uint64_t pacer_stall_time(const struct pacer *pacer, const struct link *link)
{
	return pacer->send_at_us + timeout_us(pacer, link) + CREDIT_US;
}

uint64_t pacer_send_time(const struct pacer *pacer, const struct link *link)
{
	return link_in_flight(link) < pacer->window ? pacer->send_at_us
						    : pacer_stall_time(pacer, link);
}

void pacer_note_sent(struct pacer *pacer, size_t bytes, uint32_t kbps, uint64_t now_us)
{
	uint64_t from_us =
		pacer->send_at_us + CREDIT_US < now_us ? now_us - CREDIT_US : pacer->send_at_us;
	pacer->send_at_us = from_us + divide_up(bytes * 8 * US_PER_MS, kbps);
}

static bool first_overlap(const struct receipt *receipt, struct range within, struct range *overlap)
{
	for (unsigned i = 0; i < receipt->gap_count; i++) {
		overlap->first = (uint32_t)max(receipt->gaps[i].first, within.first);
		overlap->end = (uint32_t)min(receipt->gaps[i].end, within.end);
		if (overlap->first < overlap->end)
			return true;
	}
	return false;
}

bool pacer_next_resend(struct pacer *pacer, const struct link *link, const struct receipt *receipt,
		       uint32_t sent, uint64_t now_us, struct range *resend)
{
	if (now_us >= pacer->swept_us + timeout_us(pacer, link)) {
		/* Live seats send a receipt a tick, so one more sweep would cost a whole tick. */
		bool all_overdue = now_us >= pacer_stall_time(pacer, link);
		pacer->swept_us = now_us;
		pacer->overdue = all_overdue ? pacer->resent : pacer->maturing;
		pacer->maturing = pacer->resent;
		pacer->retried = 0;
		pacer->resends_left = pacer->window;
	}
	/* Counted apart, as live frames that fill the window must not starve retransmissions. */
	if (!pacer->resends_left || pacer->send_at_us > now_us + RESEND_DEBT_US)
		return false;
	return first_overlap(receipt, (struct range){pacer->retried, pacer->overdue}, resend) ||
	       first_overlap(receipt, (struct range){pacer->resent, sent}, resend);
}

void pacer_note_resent(struct pacer *pacer, struct range resent)
{
	assert(pacer->resends_left);
	pacer->resends_left--;
	if (resent.first < pacer->overdue)
		pacer->retried = resent.end;
	else
		pacer->resent = resent.end;
}

void pacer_change_stream(struct pacer *pacer)
{
	pacer->resent = pacer->maturing = pacer->overdue = pacer->retried = 0;
}

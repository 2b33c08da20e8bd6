#include "client/c/base/carrier_choice.h"

#include "protocol/limits.h"
#include "protocol/numbers.h"

enum {
	/* Of silence on UDP: before it is pinged, and before TCP is, at first and in a match. */
	DOUBT_US = 300 * US_PER_MS,
	JOINING_FALL_BACK_US = 250 * US_PER_MS,
	PLAYING_FALL_BACK_US = 700 * US_PER_MS,
	PING_EVERY_US = 100 * US_PER_MS,
	/* UDP that works only in fits is tried ever less often, down to once a minute. */
	RETURN_EVERY_US = US_PER_S,
	BRIEF_RETURN_US = 60 * US_PER_S,
	BRIEF_RETURNS_MAX = 6,
	PONGS_TO_RETURN = 3,
	/* The relay may still send there. */
	LINGER_US = 2 * US_PER_S,
};

static uint64_t silence_us(const struct carrier_choice *choice, tickrelay_carrier carrier,
			   uint64_t now_us)
{
	uint64_t since_us = choice->unanswered_since_us[carrier];
	return since_us ? now_us - since_us : 0;
}

static bool is_udp_silent(const struct carrier_choice *choice, uint64_t now_us)
{
	return silence_us(choice, TICKRELAY_UDP, now_us) >=
	       (choice->has_heard ? PLAYING_FALL_BACK_US : JOINING_FALL_BACK_US);
}

bool carrier_choice_is_silent(const struct carrier_choice *choice, uint64_t now_us)
{
	return silence_us(choice, choice->current, now_us) >= DOUBT_US;
}

static void note_use(struct carrier_choice *choice, tickrelay_carrier carrier, uint64_t now_us)
{
	if (!choice->unanswered_since_us[carrier])
		choice->unanswered_since_us[carrier] = now_us;
	if (carrier == TICKRELAY_TCP)
		choice->tcp_used_us = now_us;
}

static unsigned ping_if_due(struct carrier_choice *choice, tickrelay_carrier carrier,
			    uint64_t every_us, uint64_t now_us)
{
	if (now_us < choice->pinged_us[carrier] + every_us)
		return 0;
	choice->pinged_us[carrier] = now_us;
	choice->pongs = 0;
	note_use(choice, carrier, now_us);
	return 1U << carrier;
}

unsigned carrier_choice_note_sent(struct carrier_choice *choice, uint64_t now_us)
{
	note_use(choice, choice->current, now_us);
	bool is_silent = carrier_choice_is_silent(choice, now_us);
	if (choice->current == TICKRELAY_TCP)
		return ping_if_due(choice, TICKRELAY_UDP,
				   (uint64_t)RETURN_EVERY_US
					   << (is_silent ? 0 : choice->brief_returns),
				   now_us);
	return (is_silent ? ping_if_due(choice, TICKRELAY_UDP, PING_EVERY_US, now_us) : 0) |
	       (is_udp_silent(choice, now_us)
			? ping_if_due(choice, TICKRELAY_TCP, PING_EVERY_US, now_us)
			: 0);
}

static void fall_back(struct carrier_choice *choice, uint64_t now_us)
{
	bool was_brief = choice->returned_us && now_us < choice->returned_us + BRIEF_RETURN_US;
	choice->brief_returns =
		was_brief ? (unsigned)min(choice->brief_returns + 1, BRIEF_RETURNS_MAX) : 0;
	choice->current = TICKRELAY_TCP;
	choice->pongs = 0;
}

bool carrier_choice_note_heard(struct carrier_choice *choice, tickrelay_carrier carrier,
			       bool is_pong, uint64_t now_us)
{
	bool is_other_pong = is_pong && carrier != choice->current;
	choice->unanswered_since_us[carrier] = 0;
	if (is_other_pong && carrier == TICKRELAY_TCP && is_udp_silent(choice, now_us)) {
		fall_back(choice, now_us);
	} else if (is_other_pong && carrier == TICKRELAY_UDP) {
		if (++choice->pongs < PONGS_TO_RETURN)
			return true;
		choice->current = TICKRELAY_UDP;
		choice->returned_us = now_us;
	}
	choice->has_heard |= carrier == choice->current;
	return false;
}

bool carrier_choice_needs_tcp(const struct carrier_choice *choice, uint64_t now_us)
{
	return choice->current == TICKRELAY_TCP ||
	       (choice->tcp_used_us && now_us < choice->tcp_used_us + LINGER_US);
}

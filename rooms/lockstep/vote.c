#include "rooms/lockstep/vote.h"

static unsigned find_supporters(const struct room *room, const struct actor_set *voters,
				const uint8_t *values, size_t value_size, unsigned candidate,
				struct actor_set *supporters)
{
	unsigned count = 0;
	*supporters = (struct actor_set){0};
	for (unsigned seat = 0; seat < room->actor_end; seat++) {
		if (bit_test(voters->bits, seat) &&
		    !memcmp(values + seat * value_size, values + candidate * value_size,
			    value_size)) {
			bit_set(supporters->bits, seat);
			count++;
		}
	}
	return count;
}

bool vote_tally(const struct room *room, const struct actor_set *voters, const void *values,
		size_t value_size, struct actor_set *winners)
{
	unsigned best = 0;
	bool tie = true;
	*winners = (struct actor_set){0};
	for (unsigned seat = 0; seat < room->actor_end; seat++) {
		bool overrules = room->details[seat].role == ROLE_AUTHORITY;
		if (!bit_test(voters->bits, seat) || (bit_test(winners->bits, seat) && !overrules))
			continue;
		struct actor_set supporters;
		unsigned count =
			find_supporters(room, voters, values, value_size, seat, &supporters);
		if (overrules || count > best)
			*winners = supporters;
		if (overrules)
			return true;
		tie = count == best || (tie && count < best);
		best = (unsigned)max(best, count);
	}
	return !tie;
}

bool vote_is_complete(const struct room *room, const struct actor_set *voters, bool skip_desynced)
{
	for_each_actor (seat, room)
		if (seat_is_playing(seat) && !(skip_desynced && seat->flags & SEAT_DESYNCED) &&
		    !bit_test(voters->bits, seat->number))
			return false;
	return true;
}

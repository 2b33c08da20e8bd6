#include "rules.h"

/* A lunge is slow to start and slower to recover from, so one that falls short is punished. */
enum { LUNGE_FRAMES = 24, EXTENDED_FROM = 20, EXTENDED_UNTIL = 14, STRIDE = 2 };

static void take_guard(struct duel *duel)
{
	for (int side = 0; side < 2; side++)
		duel->fencers[side] =
			(struct fencer){PISTE * (2 + side) / 5, .score = duel->fencers[side].score};
}

struct duel duel_new(void)
{
	struct duel duel = {0};
	take_guard(&duel);
	return duel;
}

bool duel_is_valid(const struct duel *duel)
{
	const struct fencer *left = &duel->fencers[0], *right = &duel->fencers[1];
	return left->position >= 0 && left->position < right->position && right->position < PISTE;
}

bool duel_is_over(const struct duel *duel)
{
	return duel->fencers[0].score >= WINNING_SCORE || duel->fencers[1].score >= WINNING_SCORE;
}

bool fencer_is_extended(const struct fencer *fencer)
{
	return fencer->lunge_frames_left <= EXTENDED_FROM &&
	       fencer->lunge_frames_left > EXTENDED_UNTIL;
}

static void move(struct duel *duel, struct fencer *fencer, uint8_t keys)
{
	int stride = (keys & KEY_RIGHT ? STRIDE : 0) - (keys & KEY_LEFT ? STRIDE : 0);
	if (fencer->lunge_frames_left > 0) {
		fencer->lunge_frames_left--;
	} else if (keys & KEY_LUNGE) {
		fencer->lunge_frames_left = LUNGE_FRAMES;
	} else {
		fencer->position += stride;
		if (!duel_is_valid(duel))
			fencer->position -= stride;
	}
}

bool duel_advance(struct duel *duel, const uint8_t keys[2])
{
	struct fencer *fencers = duel->fencers;
	bool is_hit = false;
	if (duel_is_over(duel))
		return false;
	for (int side = 0; side < 2; side++)
		move(duel, &fencers[side], keys[side]);
	for (int side = 0; side < 2; side++) {
		if (fencer_is_extended(&fencers[side]) &&
		    fencers[1].position - fencers[0].position <= REACH) {
			fencers[side].score++;
			is_hit = true;
		}
	}
	if (is_hit)
		take_guard(duel);
	return is_hit;
}

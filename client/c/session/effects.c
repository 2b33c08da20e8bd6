/* Playing a sound or an effect once, however often its frame is stepped. */
#include "client/c/session/internal.h"

/* A corrected input often moves a hit by a frame or two. It is still the same hit. */
enum { SHIFT_FRAMES_MAX = 4 };

void effects_roll_back(tickrelay_session *session, uint32_t frame)
{
	for (unsigned i = 0; i < session->effect_count; i++)
		session->effects[i].was_rolled_back |= session->effects[i].frame >= frame;
}

static void forget_old(tickrelay_session *session)
{
	unsigned kept = 0;
	for (unsigned i = 0; i < session->effect_count; i++)
		if (session->effects[i].frame + SHIFT_FRAMES_MAX + session->ring_size >=
		    session->info.frames)
			session->effects[kept++] = session->effects[i];
	session->effect_count = kept;
}

bool tickrelay_session_once(tickrelay_session *session, uint32_t key)
{
	struct effect now = {key, session->info.frames, .was_rolled_back = false};
	if (!session->is_stepping || session->is_catching_up)
		return false;
	forget_old(session);
	for (struct effect *effect = session->effects;
	     effect < session->effects + session->effect_count; effect++) {
		if (effect->was_rolled_back && effect->key == key &&
		    max(effect->frame, now.frame) - min(effect->frame, now.frame) <=
			    SHIFT_FRAMES_MAX) {
			*effect = now;
			return false;
		}
	}
	/* One that can't be remembered would be played again at each rollback. */
	if (session->effect_count == EFFECTS_MAX)
		return false;
	session->effects[session->effect_count++] = now;
	return true;
}

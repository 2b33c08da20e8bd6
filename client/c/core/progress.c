/* How far the game is from the present, by the frames that it has taken. */
#include "client/c/core/client.h"

enum {
	/* A game is live once it is this close, so it need not ever empty its queue of frames. */
	LIVE_LAG_US = US_PER_S / 2,
	/* It is catching up again if it falls this far behind. */
	BEHIND_LAG_US = US_PER_S,
	/* Progress counts datagrams' worth of work. */
	FRAMES_PER_PIECE = 4,
};

#define PROGRESS_UNTIL_LIVE_MAX 0.99F

static bool awaits_snapshot(const tickrelay_client *client)
{
	return client->connection.download.data || client->pending.snapshot.data;
}

/* Beyond what the playout buffer holds back. */
static uint64_t lag_us(const tickrelay_client *client)
{
	uint64_t frames = client->clock.frame - min(client->frames_given, client->clock.frame);
	uint64_t behind_us = frames * client->clock.period_us;
	return behind_us - min(behind_us, (uint64_t)client->options.playout_ms * US_PER_MS);
}

void progress_update(tickrelay_client *client)
{
	struct relay_connection *connection = &client->connection;
	if (client->phase != PHASE_CONNECTED)
		return;
	connection->received_all |=
		!connection->download.data && client->next_frame >= client->clock.frame;

	uint64_t limit_us =
		client->game_is_live ? BEHIND_LAG_US + client->clock.period_us : LIVE_LAG_US;
	bool is_live = !awaits_snapshot(client) && lag_us(client) <= limit_us;
	if (client->game_is_live && !is_live)
		client->catch_up_frame = client->frames_given;
	client->game_is_live = is_live;
	connection->game_caught_up |= is_live && !client->game_is_loading;
}

bool progress_is_live(const tickrelay_client *client)
{
	return client->game_is_live && client->connection.received_all;
}

float progress_fraction(const tickrelay_client *client)
{
	const struct relay_connection *connection = &client->connection;
	const struct download *download = &connection->download;
	if (client->phase == PHASE_JOINING || progress_is_live(client))
		return client->phase != PHASE_JOINING;

	bool with_snapshot = download->size && !connection->game_caught_up;
	float pieces = with_snapshot ? (float)piece_count(download->size) : 0;
	float first = (float)(with_snapshot ? download->frame + 1 : client->catch_up_frame);
	float done = awaits_snapshot(client)
			     ? pieces - (float)download->pieces_missing
			     : pieces + ((float)client->frames_given - first) / FRAMES_PER_PIECE;
	float whole = pieces + ((float)client->clock.frame - first) / FRAMES_PER_PIECE;
	if (done <= 0)
		return 0;
	return done < whole * PROGRESS_UNTIL_LIVE_MAX ? done / whole : PROGRESS_UNTIL_LIVE_MAX;
}

/* One that has caught up and then lags is not behind in this sense: it is what `wait_ms` is for. */
bool progress_game_is_behind(const tickrelay_client *client)
{
	bool end_is_untaken = client->reason && client->frames_given < client->next_frame;
	return !client->connection.game_caught_up || end_is_untaken;
}

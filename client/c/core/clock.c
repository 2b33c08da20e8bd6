/* The public face of base/frame_clock.h. */
#include "client/c/core/client.h"

/* A game that corrects this share of its error in each frame settles quickly, without swinging. */
#define SPEED_PER_FRAME (1 / 16.0)
#define SPEED_CHANGE_MAX 0.1

void tickrelay_read_clock(tickrelay_client *client, uint64_t now_us, tickrelay_clock *out)
{
	struct frame_clock *clock = &client->frame_clock;
	if (client->phase != PHASE_CONNECTED || client_is_in_state_room(client))
		clock->samples = 0;
	frame_clock_read(clock, &client->connection.link, now_us);
	tickrelay_clock reading = {.running = clock->running,
				   .frame = clock->frame,
				   .input_frame = clock->input_frame};
	export_struct(out, &reading, sizeof reading);
}

double tickrelay_clock_speed(const tickrelay_clock *clock, double game_frame)
{
	double change = clock->running ? (clock->input_frame - game_frame) * SPEED_PER_FRAME : 0;
	return 1 + clamp_double(change, -SPEED_CHANGE_MAX, SPEED_CHANGE_MAX);
}

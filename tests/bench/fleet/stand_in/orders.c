#include "tests/bench/fleet/stand_in/orders.h"

#include <errno.h>
#include <inttypes.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/socket.h>
#include <sys/un.h>
#include <unistd.h>

#include "common/log.h"
#include "rooms/room/engine_state.h"

enum { ORDER_BYTES_MAX = PATH_MAX + 32, ANSWER_BYTES_MAX = 256 };

int orders_listen(const char *run_dir, struct error *error)
{
	struct sockaddr_un address = {.sun_family = AF_UNIX};
	snprintf(address.sun_path, sizeof address.sun_path, "%s/orders.sock", run_dir);
	int descriptor = socket(AF_UNIX, SOCK_DGRAM | SOCK_NONBLOCK | SOCK_CLOEXEC, 0);
	if (descriptor >= 0 && !bind(descriptor, (struct sockaddr *)&address, sizeof address))
		return descriptor;
	fail(error, "cannot listen on %s: %s", address.sun_path, strerror(errno));
	if (descriptor >= 0)
		close(descriptor);
	return -1;
}

static void describe_progress(const struct stand_in *stand_in, const struct engine *engine,
			      char answer[ANSWER_BYTES_MAX])
{
	snprintf(answer, ANSWER_BYTES_MAX,
		 "{\"left_us\":%" PRIu64 ",\"log_bytes\":%" PRIu64
		 ",\"backlog_bytes\":%zu,\"undecided\":%zu}",
		 stand_in->clock.stop_at_us - stand_in->clock.now_us, stand_in->players.log_bytes,
		 engine->host.control_backlog(engine->host.context), stand_in->evidence.undecided);
}

static void take_census(const struct engine *engine, char answer[ANSWER_BYTES_MAX])
{
	unsigned playing = 0, with_standby = 0;
	for (uint32_t i = 0; i < engine->config.max_rooms; i++) {
		const struct room *room = &engine->rooms[i];
		if (!bit_test(engine->free_rooms.taken, i) || room->state >= ROOM_CLOSING)
			continue;
		playing += players_are_playing(room);
		with_standby += room->checkpoints.standby.count > 0;
	}
	snprintf(answer, ANSWER_BYTES_MAX, "{\"playing\":%u,\"with_standby\":%u}", playing,
		 with_standby);
}

static bool carry_out(struct stand_in *stand_in, struct engine *engine, const char *verb,
		      const char *operand, struct error *error)
{
	uint64_t number = strtoull(operand, NULL, 10);
	if (!strcmp(verb, "play"))
		virtual_clock_run(&stand_in->clock, number, false);
	else if (!strcmp(verb, "fast_forward"))
		virtual_clock_run(&stand_in->clock, number, true);
	else if (!strcmp(verb, "slow_ticks"))
		stand_in->players.slow_tick_us = number;
	else if (!strcmp(verb, "slow_clock"))
		stand_in->clock.slowdown = number;
	else if (!strcmp(verb, "save"))
		return evidence_save(engine, operand, error);
	else if (!strcmp(verb, "take_over"))
		return evidence_load(&stand_in->evidence, operand, error);
	else if (strcmp(verb, "progress") != 0)
		return fail(error, "%s: no such order", verb);
	return true;
}

void orders_serve(int socket, struct stand_in *stand_in, struct engine *engine)
{
	char order[ORDER_BYTES_MAX], answer[ANSWER_BYTES_MAX] = "null";
	struct sockaddr_un sender;
	socklen_t sender_size = sizeof sender;
	ssize_t size = recvfrom(socket, order, sizeof order - 1, 0, (struct sockaddr *)&sender,
				&sender_size);
	if (size < 0)
		return;
	order[size] = '\0';

	char *operand = order;
	const char *verb = strsep(&operand, " ");
	struct error error;
	if (!strcmp(verb, "census"))
		take_census(engine, answer);
	else if (carry_out(stand_in, engine, verb, operand ? operand : "", &error))
		describe_progress(stand_in, engine, answer);
	else
		log_error("%s", error.text);
	sendto(socket, answer, strlen(answer), 0, (struct sockaddr *)&sender, sender_size);
}

#include "tests/sim/fleet.h"

enum { COMMIT_WITHIN_US = FREEZE_US_MAX / 2, GIVE_UP_AFTER_MS = 50 };

void handover_begin(struct handover *handover, struct agent *source, struct agent *target)
{
	if (lease_saw_stall(source))
		return;
	handover->phase = HANDOVER_CHOSEN;
	handover->source = source;
	handover->target = target;
	handover->run = source->room.run;
	handover->deadline_us = agent_now_us(source) + COMMIT_WITHIN_US;
	handover->is_checking = false;
}

static void stay(struct handover *handover)
{
	agent_command(handover->source, IPC_THAW);
	handover->phase = HANDOVER_NONE;
}

/* False if the target refuses. */
static bool adopt(struct handover *handover)
{
	struct agent *target = handover->target;
	uint32_t epoch = handover->run.epoch + 1;

	if (target->room.presence == PRESENCE_MOVED)
		mirror_release(target);
	if (target->room.presence)
		return false;
	memcpy(handover->bytes + offsetof(struct ipc_handover, epoch), &epoch, sizeof epoch);
	struct writer writer = control_begin(IPC_ADOPT);
	write_bytes(&writer, handover->bytes, handover->size);
	if (control_send(target->node, &writer))
		return false;
	peers_refresh(target);
	mirror_step(target);
	target->room.is_entitled = false;
	target->room.handover_deadline_us = handover->deadline_us;
	return true;
}

static void step_target(struct handover *handover)
{
	if (handover->phase != HANDOVER_OFFERED || !agent_redis(handover->target) ||
	    agent_now_us(handover->target) >= handover->deadline_us)
		return;
	handover->phase = HANDOVER_READ;
	if (!adopt(handover) && agent_redis(handover->source))
		stay(handover);
}

/* Had the target committed, the registration would have stopped the room here. */
static void check_commit(struct handover *handover)
{
	struct agent *source = handover->source;
	if (!handover->is_checking)
		handover->is_checking = source->room.is_stale = true;
	else if (!source->room.is_stale || !source->lease.held)
		stay(handover);
}

static void step_source(struct handover *handover)
{
	struct agent *source = handover->source;
	if (source->room.presence != PRESENCE_LIVE || source->room.run.id != handover->run.id) {
		handover->phase = HANDOVER_NONE;
	} else if (handover->phase == HANDOVER_CHOSEN) {
		handover->phase = HANDOVER_FROZEN;
		if (agent_command(source, IPC_FREEZE))
			stay(handover);
	} else if (agent_now_us(source) >= handover->deadline_us + MS(GIVE_UP_AFTER_MS)) {
		check_commit(handover);
	} else if (handover->phase == HANDOVER_FROZEN && agent_redis(source)) {
		handover->phase = HANDOVER_OFFERED;
	}
}

void handover_step(struct handover *handover)
{
	if (handover->phase)
		step_source(handover);
	step_target(handover);
}

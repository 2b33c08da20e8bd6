/* A real client in a state room. It walks as load clients do, and checks every pose it gets. */
#include "tests/bench/real_client.h"
#include "tests/unit/dataplane/rig.h"

static const struct {
	size_t offset, size;
} FIELDS[POSE_PROPERTY_COUNT] = {
	[POSE_POSITION] = {offsetof(struct pose, position), sizeof(float[3])},
	[POSE_HEADING] = {offsetof(struct pose, heading), sizeof(uint16_t)},
	[POSE_STEP] = {offsetof(struct pose, step), sizeof(uint16_t)},
};

bool real_client_sees(const struct real_client *real_client, unsigned seat, struct pose *pose)
{
	for (int i = 0; i < POSE_PROPERTY_COUNT; i++)
		if (tickrelay_get(real_client->client, TICKRELAY_AVATAR(seat), i,
				  (uint8_t *)pose + FIELDS[i].offset,
				  FIELDS[i].size) != FIELDS[i].size)
			return false;
	return true;
}

static void check_pose(struct real_client *real_client, const struct workload *workload,
		       uint32_t entity)
{
	uint32_t seat = seat_of_id(entity);
	struct pose seen;
	REQUIRE(seat < workload->seats && real_client_sees(real_client, seat, &seen));
	struct pose sent = world_pose(workload, seat, seen.step);
	REQUIRE(memcmp((uint8_t *)&seen, (uint8_t *)&sent, sizeof sent) == 0);
	real_client->poses_seen++;
}

static void take_step(struct real_client *real_client, const struct workload *workload,
		      uint16_t seat)
{
	uint32_t avatar = TICKRELAY_AVATAR(seat);
	if (!real_client->steps)
		REQUIRE(tickrelay_spawn(real_client->client, avatar, seat, 0) == TICKRELAY_OK);
	struct pose pose = world_pose(workload, seat, real_client->steps++);
	for (int i = 0; i < POSE_PROPERTY_COUNT; i++)
		REQUIRE(tickrelay_set(real_client->client, avatar, i,
				      (uint8_t *)&pose + FIELDS[i].offset,
				      FIELDS[i].size) == TICKRELAY_OK);
}

void real_client_play_state(struct real_client *real_client, const struct workload *workload)
{
	tickrelay_event event = TICKRELAY_INIT(tickrelay_event);
	while (tickrelay_next_event(real_client->client, &event)) {
		REQUIRE(event.type != TICKRELAY_EVENT_REFUSED &&
			event.type != TICKRELAY_EVENT_RECONNECTING &&
			event.type != TICKRELAY_EVENT_CLOSED);
		real_client->frames += event.type == TICKRELAY_EVENT_FRAME;
		if (event.type == TICKRELAY_EVENT_ENTER || event.type == TICKRELAY_EVENT_CHANGE)
			check_pose(real_client, workload, event.entity);
	}
	tickrelay_info info = TICKRELAY_INIT(tickrelay_info);
	tickrelay_get_info(real_client->client, &info);
	if (info.tick != real_client->tick)
		take_step(real_client, workload, info.seat);
	real_client->tick = info.tick;
}

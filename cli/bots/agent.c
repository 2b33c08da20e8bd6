#include "cli/bots/agent.h"

#include <math.h>

static void draw_bytes(struct agent *agent, void *bytes, size_t size)
{
	game_make_input(bytes, size, agent->seat, agent->draws++);
}

static uint32_t draw(struct agent *agent)
{
	/* The earlier words are so poorly mixed that all bots would stand on one diagonal. */
	uint32_t words[6];
	draw_bytes(agent, words, sizeof words);
	return words[5];
}

bool agent_chance(struct agent *agent, unsigned per_s)
{
	return draw(agent) % agent->tick_hz < per_s;
}

static void draw_place(struct agent *agent, float place[2])
{
	for (int axis = 0; axis < 2; axis++)
		place[axis] = world_clear_of_borders((float)(draw(agent) % agent->map_side));
}

static bool check(const struct agent *agent, tickrelay_status status)
{
	agent->bot->results->inputs_refused += status == TICKRELAY_FULL;
	if (status != TICKRELAY_OK)
		bot_fail(agent->bot, "could not edit an entity: ", tickrelay_status_text(status));
	return status == TICKRELAY_OK;
}

static void publish(const struct agent *agent, const struct bot_entity *entity,
		    enum bot_property property, const void *value, size_t size)
{
	check(agent, tickrelay_set(agent->bot->client, entity->id, agent->properties[property],
				   value, size));
}

static void change_numbers(struct agent *agent, struct bot_entity *entity)
{
	entity->score++;
	entity->secret = draw(agent) | 1;
	publish(agent, entity, SCORE, &entity->score, sizeof entity->score);
	publish(agent, entity, SECRET, &entity->secret, sizeof entity->secret);
}

static void change_note(struct agent *agent, struct bot_entity *entity)
{
	draw_bytes(agent, entity->note, sizeof entity->note);
	entity->note_size = draw(agent) % (sizeof entity->note + 1);
	publish(agent, entity, NOTE, entity->note, entity->note_size);
}

static void spawn(struct agent *agent, struct bot_entity *entity, uint32_t id, unsigned flags)
{
	if (!check(agent, tickrelay_spawn(agent->bot->client, id, agent->seat, flags)))
		return;
	*entity = (struct bot_entity){.id = id, .owner = agent->seat, .flags = flags};
	draw_place(agent, entity->position);
	publish(agent, entity, POSITION, entity->position, sizeof entity->position);
	change_numbers(agent, entity);
}

static void toggle_marker(struct agent *agent)
{
	if (!agent->marker->id)
		spawn(agent, agent->marker, TICKRELAY_ENTITY_ID(agent->seat, 1),
		      agent->seat == 0 ? TICKRELAY_GLOBAL : 0);
	else if (check(agent, tickrelay_remove(agent->bot->client, agent->marker->id)))
		agent->marker->id = 0;
}

bool agent_spawn(struct agent *agent)
{
	static const char *const NAMES[PROPERTY_COUNT] = {"position", "score", "secret", "note"};
	for (int i = 0; i < PROPERTY_COUNT; i++) {
		agent->properties[i] = tickrelay_find_property(agent->bot->client, NAMES[i]);
		if (agent->properties[i] < 0) {
			bot_fail(agent->bot, "the schema lacks the property ", NAMES[i]);
			return false;
		}
	}
	spawn(agent, agent->avatar, TICKRELAY_AVATAR(agent->seat), 0);
	draw_place(agent, agent->target);
	return agent->avatar->id;
}

/* True on arrival. */
static bool step_towards(struct agent *agent, const float target[2])
{
	float *position = agent->avatar->position;
	float stride = (float)BOTS_SPEED / (float)agent->tick_hz;
	float distance = hypotf(target[0] - position[0], target[1] - position[1]);
	for (int axis = 0; axis < 2; axis++)
		if (distance <= stride)
			position[axis] = target[axis];
		else
			position[axis] += (target[axis] - position[axis]) * stride / distance;
	publish(agent, agent->avatar, POSITION, position, sizeof agent->avatar->position);
	agent->bot->results->inputs_sent++;
	return distance <= stride;
}

void agent_move(struct agent *agent)
{
	if (step_towards(agent, agent->target))
		draw_place(agent, agent->target);
	if (agent_chance(agent, 2))
		change_numbers(agent, agent->avatar);
	if (agent_chance(agent, 1))
		change_note(agent, agent->marker->id ? agent->marker : agent->avatar);
	if (agent_chance(agent, 1))
		toggle_marker(agent);
}

bool agent_stop(struct agent *agent)
{
	const float *position = agent->avatar->position;
	return step_towards(agent, (float[]){world_clear_of_borders(position[0]),
					     world_clear_of_borders(position[1])});
}

struct bot_entity agent_read(const struct agent *agent, uint32_t id)
{
	const tickrelay_client *client = agent->bot->client;
	const int *properties = agent->properties;
	tickrelay_entity info = TICKRELAY_INIT(tickrelay_entity);
	tickrelay_get_entity(client, id, &info);
	struct bot_entity entity = {.id = id, .owner = info.owner, .flags = info.flags};
	tickrelay_get(client, id, properties[POSITION], entity.position, sizeof entity.position);
	tickrelay_get(client, id, properties[SCORE], &entity.score, sizeof entity.score);
	tickrelay_get(client, id, properties[SECRET], &entity.secret, sizeof entity.secret);
	entity.note_size =
		tickrelay_get(client, id, properties[NOTE], entity.note, sizeof entity.note);
	return entity;
}

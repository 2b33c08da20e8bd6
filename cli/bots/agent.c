#include "cli/bots/agent.h"

#include <math.h>

static void draw_bytes(struct walker *walker, void *bytes, size_t size)
{
	game_make_input(bytes, size, walker->seat, walker->draws++);
}

static uint32_t draw(struct walker *walker)
{
	/* The earlier words are so poorly mixed that all bots would stand on one diagonal. */
	uint32_t words[6];
	draw_bytes(walker, words, sizeof words);
	return words[5];
}

bool walker_feels_like(struct walker *walker, unsigned per_s)
{
	return draw(walker) % walker->tick_hz < per_s;
}

static void draw_place(struct walker *walker, float place[2])
{
	for (int axis = 0; axis < 2; axis++)
		place[axis] = world_clear_of_borders((float)(draw(walker) % walker->map_side));
}

static bool check(const struct walker *walker, tickrelay_status status)
{
	walker->bot->verdict->inputs_refused += status == TICKRELAY_FULL;
	if (status != TICKRELAY_OK)
		bot_complain(walker->bot,
			     "could not edit an entity: ", tickrelay_status_text(status));
	return status == TICKRELAY_OK;
}

static void publish(const struct walker *walker, const struct thing *thing, enum property property,
		    const void *value, size_t size)
{
	check(walker, tickrelay_set(walker->bot->client, thing->id, walker->properties[property],
				    value, size));
}

static void change_numbers(struct walker *walker, struct thing *thing)
{
	thing->score++;
	thing->secret = draw(walker) | 1;
	publish(walker, thing, SCORE, &thing->score, sizeof thing->score);
	publish(walker, thing, SECRET, &thing->secret, sizeof thing->secret);
}

static void change_note(struct walker *walker, struct thing *thing)
{
	draw_bytes(walker, thing->note, sizeof thing->note);
	thing->note_size = draw(walker) % (sizeof thing->note + 1);
	publish(walker, thing, NOTE, thing->note, thing->note_size);
}

static void spawn(struct walker *walker, struct thing *thing, uint32_t id, unsigned flags)
{
	if (!check(walker, tickrelay_spawn(walker->bot->client, id, walker->seat, flags)))
		return;
	*thing = (struct thing){.id = id, .owner = walker->seat, .flags = flags};
	draw_place(walker, thing->position);
	publish(walker, thing, POSITION, thing->position, sizeof thing->position);
	change_numbers(walker, thing);
}

static void toggle_marker(struct walker *walker)
{
	if (!walker->marker->id)
		spawn(walker, walker->marker, TICKRELAY_ENTITY_ID(walker->seat, 1),
		      walker->seat == 0 ? TICKRELAY_GLOBAL : 0);
	else if (check(walker, tickrelay_remove(walker->bot->client, walker->marker->id)))
		walker->marker->id = 0;
}

bool walker_appear(struct walker *walker)
{
	static const char *const NAMES[PROPERTY_COUNT] = {"position", "score", "secret", "note"};
	for (int i = 0; i < PROPERTY_COUNT; i++) {
		walker->properties[i] = tickrelay_find_property(walker->bot->client, NAMES[i]);
		if (walker->properties[i] < 0) {
			bot_complain(walker->bot, "the schema lacks the property ", NAMES[i]);
			return false;
		}
	}
	spawn(walker, walker->avatar, TICKRELAY_AVATAR(walker->seat), 0);
	draw_place(walker, walker->target);
	return walker->avatar->id;
}

/* True on arrival. */
static bool step_towards(struct walker *walker, const float target[2])
{
	float *position = walker->avatar->position;
	float stride = (float)BOTS_SPEED / (float)walker->tick_hz;
	float distance = hypotf(target[0] - position[0], target[1] - position[1]);
	for (int axis = 0; axis < 2; axis++)
		if (distance <= stride)
			position[axis] = target[axis];
		else
			position[axis] += (target[axis] - position[axis]) * stride / distance;
	publish(walker, walker->avatar, POSITION, position, sizeof walker->avatar->position);
	walker->bot->verdict->inputs_sent++;
	return distance <= stride;
}

void walker_roam(struct walker *walker)
{
	if (step_towards(walker, walker->target))
		draw_place(walker, walker->target);
	if (walker_feels_like(walker, 2))
		change_numbers(walker, walker->avatar);
	if (walker_feels_like(walker, 1))
		change_note(walker, walker->marker->id ? walker->marker : walker->avatar);
	if (walker_feels_like(walker, 1))
		toggle_marker(walker);
}

bool walker_halt(struct walker *walker)
{
	const float *position = walker->avatar->position;
	return step_towards(walker, (float[]){world_clear_of_borders(position[0]),
					      world_clear_of_borders(position[1])});
}

struct thing walker_read(const struct walker *walker, uint32_t id)
{
	const tickrelay_client *client = walker->bot->client;
	const int *properties = walker->properties;
	tickrelay_entity entity = TICKRELAY_INIT(tickrelay_entity);
	tickrelay_get_entity(client, id, &entity);
	struct thing thing = {.id = id, .owner = entity.owner, .flags = entity.flags};
	tickrelay_get(client, id, properties[POSITION], thing.position, sizeof thing.position);
	tickrelay_get(client, id, properties[SCORE], &thing.score, sizeof thing.score);
	tickrelay_get(client, id, properties[SECRET], &thing.secret, sizeof thing.secret);
	thing.note_size =
		tickrelay_get(client, id, properties[NOTE], thing.note, sizeof thing.note);
	return thing;
}

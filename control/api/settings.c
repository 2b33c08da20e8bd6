/* A room's settings in JSON, both ways. */
#include "control/api/fields.h"

#include "control/api/values.h"

static const char *const LATE_WORDS[] = {[LATE_NEXT] = "next", [LATE_DROP] = "drop", NULL};

static bool read_kinds(uint32_t *kinds, const json_t *value, struct error *error)
{
	if (!json_is_array(value) && !value_is_empty(value))
		return fail(error, "got %s; give an array of kinds in 0..%d, such as [1,2]",
			    value_kind(value), HELD_KINDS - 1);
	*kinds = 0;
	for (size_t i = 0; i < json_array_size(value); i++) {
		uint64_t kind;
		if (!value_to_number(&kind, json_array_get(value, i), 0, HELD_KINDS - 1, error))
			return false;
		*kinds |= UINT32_C(1) << kind;
	}
	return true;
}

static bool read_value(uint32_t *number, const json_t *value, const struct room_setting *setting,
		       struct error *error)
{
	const char *const modes[] = {room_mode_name(MODE_LOCKSTEP), room_mode_name(MODE_STATE),
				     NULL};
	uint64_t wide = 0;

	switch (setting->type) {
	case SETTING_LATE:
		return value_to_choice(number, value, LATE_WORDS, error);
	case SETTING_MODE:
		return value_to_choice(number, value, modes, error);
	case SETTING_KINDS:
		return read_kinds(number, value, error);
	case SETTING_FLAG:
		*number = json_is_true(value);
		return json_is_boolean(value) ||
		       fail(error, "got %s; give true or false", value_kind(value));
	default:
		if (!value_to_number(&wide, value, setting->min, setting->max, error))
			return false;
		*number = (uint32_t)wide;
		return true;
	}
}

static bool lacks_its_host(const struct room_settings *settings, unsigned index)
{
	return !settings->host && (index == ROOM_SETTING_INDEX(host_timeout_ms) ||
				   index == ROOM_SETTING_INDEX(host_rotate_s));
}

static bool read_setting(struct api_request *request, unsigned index, struct error *error)
{
	const struct room_setting *setting = &ROOM_SETTING_TABLE[index];
	const json_t *value = value_at(request->json, setting->name);
	enum room_mode mode = request->settings.mode;
	uint32_t number = 0;

	if (!value)
		return true;
	if (!room_setting_applies(index, mode))
		return fail(error,
			    "%s: means nothing in a %s room; remove it, or set \"mode\":\"%s\"",
			    setting->name, room_mode_name(mode),
			    room_mode_name(mode == MODE_STATE ? MODE_LOCKSTEP : MODE_STATE));
	if (lacks_its_host(&request->settings, index))
		return fail(error, "%s: the room has no host; remove it, or add \"host\":true",
			    setting->name);
	if (!read_value(&number, value, setting, error))
		return fail(error, "%s: %s", setting->name, error->text);
	room_settings_set(&request->settings, index, number);
	return true;
}

static bool is_given(const struct api_request *request, const char *name)
{
	return value_at(request->json, name);
}

/* Seats for max_players are added to the spare ones, unless the request counts those itself. */
static bool read_seats(struct api_request *request, struct error *error)
{
	struct room_settings *settings = &request->settings;
	if (!read_setting(request, ROOM_SETTING_INDEX(max_players), error))
		return false;
	unsigned named = roster_count(request, ROLE_PLAYER);
	if (settings->max_players > named)
		settings->spare_seats += settings->max_players - named;
	return read_setting(request, ROOM_SETTING_INDEX(spare_seats), error);
}

bool settings_read(struct api_request *request, struct error *error)
{
	struct room_settings *settings = &request->settings;
	*settings = room_settings_default();
	if (request->op == OP_JOIN && !is_given(request, "max_players"))
		return fail(error, "max_players: missing; add it, as in \"max_players\":4");
	if (!read_setting(request, ROOM_SETTING_INDEX(mode), error) || !read_seats(request, error))
		return false;
	uint32_t spare_seats = settings->spare_seats;
	if (settings->mode == MODE_STATE)
		*settings = room_settings_default_state(request_seats(request));
	settings->spare_seats = spare_seats;
	for (unsigned i = 0; i < ROOM_SETTING_COUNT; i++)
		if (!read_setting(request, i, error))
			return false;
	if (settings->direct && !settings->encrypt)
		return fail(error, "direct: needs encryption, which hides the players' addresses "
				   "and keys; leave \"encrypt\" out");
	/* A room whose players are still to be found waits until it is full. */
	if ((request->key || !request->player_count) && !settings->drop_in &&
	    !is_given(request, "min_players"))
		settings->min_players = settings->max_players;
	return true;
}

static json_t *kinds_json(uint32_t kinds)
{
	json_t *list = json_array();
	for (unsigned kind = 0; kind < HELD_KINDS; kind++)
		if (kinds >> kind & 1)
			json_array_append_new(list, json_integer(kind));
	return list;
}

static json_t *value_json(enum setting_type type, uint32_t value)
{
	switch (type) {
	case SETTING_LATE:
		return json_string(LATE_WORDS[value == LATE_DROP]);
	case SETTING_MODE:
		return json_string(room_mode_name(value));
	case SETTING_KINDS:
		return kinds_json(value);
	case SETTING_FLAG:
		return json_boolean(value);
	default:
		return json_integer(value);
	}
}

json_t *settings_json(const struct room_settings *settings)
{
	json_t *json = json_object();
	for (unsigned i = 0; i < ROOM_SETTING_COUNT; i++)
		if (room_setting_applies(i, settings->mode) && !lacks_its_host(settings, i))
			put(json, ROOM_SETTING_TABLE[i].name,
			    value_json(ROOM_SETTING_TABLE[i].type, room_settings_get(settings, i)));
	return json;
}

/* The client follows the `messages` and `state` sections of docs/reference/protocol-vectors.json.
 */
#include "client/c/core/client.h"
#include "protocol/schema.h"
#include "tests/unit/protocol/vectors.h"

/* NOLINTBEGIN(bugprone-macro-parentheses): `step` is a declarator */
#define for_each_step(step, section, list) \
	const json_t *step; \
	for (size_t i_ = 0; \
	     (step = json_array_get(json_object_get(json_object_get(vectors, section), list), \
				    i_)); \
	     i_++)
/* NOLINTEND(bugprone-macro-parentheses) */

static json_t *vectors;
static tickrelay_client *client;

static bool flag(const json_t *object, const char *name)
{
	return json_is_true(json_object_get(object, name));
}

static int join(void **state __attribute__((unused)))
{
	vectors = json_load_file(VECTORS_PATH, JSON_REJECT_DUPLICATES, NULL);
	if (tickrelay_new(&client, text(json_object_get(vectors, "ticket"), "text"), NULL))
		return -1;
	client->ever_joined = true;
	tick_clock_start(&client->clock, 20, 0, 0);
	client->now_us = US_PER_S;
	client->connection.welcome =
		(struct welcome){.role = ROLE_AUTHORITY, .flags = WELCOME_STATE, .tick_hz = 20};
	return 0;
}

static int quit(void **state __attribute__((unused)))
{
	tickrelay_free(client);
	json_decref(vectors);
	return 0;
}

static struct part part_in(const json_t *object, const char *name)
{
	struct reader reader = reading(hex(object, name));
	struct part part;
	assert_true(read_part(&reader, &part));
	return part;
}

static void assert_mail_written(struct bytes expected)
{
	uint8_t buffer[PARTS_BYTES_MAX];
	struct writer parts = writer_of(buffer, sizeof buffer);
	channels_write(client, &parts, true);
	assert_bytes_equal(writer_bytes(&parts), expected);
}

static tickrelay_status send_message(const json_t *step)
{
	if (number(step, "held"))
		return tickrelay_judge_message(client, number(step, "held"),
					       flag(step, "approved"));
	const json_t *listed = json_object_get(step, "seats");
	uint16_t seats[8];
	for (size_t i = 0; i < json_array_size(listed); i++)
		seats[i] = json_integer_value(json_array_get(listed, i));
	struct bytes data = hex(step, "data");
	tickrelay_message message = {.size = sizeof message,
				     .channel = number(step, "channel"),
				     .to = number(step, "to"),
				     .seats = seats,
				     .seat_count = json_array_size(listed),
				     .kind = number(step, "kind"),
				     .at_once = flag(step, "at_once"),
				     .data = {data.data, data.size}};
	return tickrelay_send_message(client, &message);
}

TEST(messages_sent)
{
	for_each_step (step, "mail", "sent") {
		assert_int_equal(send_message(step), TICKRELAY_OK);
		assert_mail_written(hex(step, "part"));
	}
}

static void assert_message(const tickrelay_event *event, const json_t *message)
{
	assert_int_equal(event->type, TICKRELAY_EVENT_MESSAGE);
	assert_int_equal(event->seat, number(message, "seat"));
	assert_int_equal(event->channel, number(message, "channel"));
	assert_int_equal(event->kind, number(message, "kind"));
	assert_int_equal(event->held, number(message, "held"));
	assert_bytes_equal(((struct bytes){event->data.data, event->data.size}),
			   hex(message, "data"));
}

TEST(messages_received)
{
	for_each_step (step, "mail", "received") {
		struct part part = part_in(step, "part");
		channels_take_part(client, &part, true);
		const json_t *message = json_object_get(step, "message");
		tickrelay_event event = TICKRELAY_INIT(tickrelay_event);
		assert_int_equal(channels_next_event(client, &event),
				 message || flag(step, "lost"));
		if (message)
			assert_message(&event, message);
		else if (flag(step, "lost"))
			assert_int_equal(event.type, TICKRELAY_EVENT_MESSAGES_LOST);
		assert_mail_written(hex(step, "answer"));
	}
}

static void write_element(struct writer *value, tickrelay_type type, const json_t *element)
{
	float real = (float)json_number_value(element);
	int64_t whole = json_is_true(element) ? 1 : json_integer_value(element);
	write_bytes(value, type == TICKRELAY_F32 ? (const void *)&real : &whole,
		    property_element_bytes((enum property_type)type));
}

/* As tickrelay_set() takes it. It lasts until the next call. */
static struct bytes value_of(const json_t *values, const char *name)
{
	static uint8_t buffer[64];
	struct writer value = writer_of(buffer, sizeof buffer);
	tickrelay_property property = TICKRELAY_INIT(tickrelay_property);
	assert_true(
		tickrelay_get_property(client, tickrelay_find_property(client, name), &property));
	if (property.type == TICKRELAY_BYTES)
		return hex(values, name);
	const json_t *given = json_object_get(values, name);
	for (unsigned i = 0; i < property.length; i++)
		write_element(&value, property.type, json_array_get(given, i) ?: given);
	return writer_bytes(&value);
}

static void edit(const json_t *step)
{
	const char *verb = text(step, "edit"), *name;
	uint32_t id = number(step, "id");
	tickrelay_status status = TICKRELAY_OK;
	if (strcmp(verb, "spawn") == 0)
		status = tickrelay_spawn(client, id, number(step, "owner"), number(step, "flags"));
	else if (strcmp(verb, "give") == 0)
		status = tickrelay_give(client, id, number(step, "owner"));
	else if (strcmp(verb, "remove") == 0)
		status = tickrelay_remove(client, id);
	json_t *values = json_object_get(step, "values"), *given;
	json_object_foreach (values, name, given) {
		struct bytes value = value_of(values, name);
		status |= tickrelay_set(client, id, tickrelay_find_property(client, name),
					value.data, value.size);
	}
	assert_int_equal(status, TICKRELAY_OK);
}

static void assert_queued(struct bytes item)
{
	replica_queue_edits(client);
	assert_bytes_equal(((struct bytes){client->inputs.items, client->inputs.size}), item);
	send_queue_clear(&client->inputs);
}

static void take_schema(void)
{
	struct part schema = part_in(json_object_get(vectors, "state"), "schema");
	replica_take_schema(client, &schema.body);
	tickrelay_event event = TICKRELAY_INIT(tickrelay_event);
	assert_true(replica_next_event(client, &event));
	assert_int_equal(event.type, TICKRELAY_EVENT_SCHEMA);
}

TEST(edits)
{
	take_schema();
	for_each_step (step, "state", "edits") {
		edit(step);
		assert_queued(hex(step, "item"));
	}
}

static void assert_news(const tickrelay_event *event, const json_t *step)
{
	static const char *const names[] = {
		[TICKRELAY_EVENT_ENTER] = "enter",     [TICKRELAY_EVENT_CHANGE] = "change",
		[TICKRELAY_EVENT_LEAVE] = "leave",     [TICKRELAY_EVENT_SYNCED] = "synced",
		[TICKRELAY_EVENT_REFUSED] = "refused", [TICKRELAY_EVENT_HOST] = "host"};
	assert_string_equal(names[event->type] ?: "", text(step, "event"));
	assert_int_equal(event->entity, number(step, "id"));
	assert_int_equal(event->seat, number(step, "seat"));
	assert_int_equal(event->removed, flag(step, "removed"));
	if (event->type == TICKRELAY_EVENT_REFUSED) {
		assert_string_equal(tickrelay_fault_name(event->fault), text(step, "fault"));
		assert_int_equal(event->properties,
				 1U << tickrelay_find_property(client, text(step, "property")));
	}
	const char *name;
	json_t *values = json_object_get(step, "values"), *given;
	json_object_foreach (values, name, given) {
		uint8_t value[64];
		size_t size =
			tickrelay_get(client, event->entity, tickrelay_find_property(client, name),
				      value, sizeof value);
		assert_bytes_equal(((struct bytes){value, size}), value_of(values, name));
	}
}

TEST(updates)
{
	take_schema();
	for_each_step (step, "state", "states") {
		struct part part = part_in(step, "part");
		replica_take_state(client, &part.body, 0);
		tickrelay_event event = TICKRELAY_INIT(tickrelay_event);
		assert_int_equal(replica_next_event(client, &event), *text(step, "event") != 0);
		if (*text(step, "event"))
			assert_news(&event, step);
		uint8_t buffer[PARTS_BYTES_MAX];
		struct writer parts = writer_of(buffer, sizeof buffer);
		replica_write_held(client, &parts);
		assert_bytes_equal(writer_bytes(&parts), hex(step, "answer"));
	}
	assert_queued(hex(json_object_get(vectors, "state"), "term"));
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test_setup_teardown(messages_sent, join, quit),
		cmocka_unit_test_setup_teardown(messages_received, join, quit),
		cmocka_unit_test_setup_teardown(edits, join, quit),
		cmocka_unit_test_setup_teardown(updates, join, quit),
	};
	return cmocka_run_group_tests(tests, NULL, NULL);
}

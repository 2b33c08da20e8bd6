#include <float.h>

#include "control/api/fields.h"
#include "protocol/schema.h"
#include "tests/unit/control/requests.h"

#define CREATE "{'op':'create','room':'m','players':['a']"
#define STATE CREATE ",'mode':'state'"
#define HP "{'name':'hp','type':'u8'}"
#define POINT "{'name':'position','type':'f32','length':2"
#define PLAIN STATE ",'schema':{'properties':[" HP "]}"
#define SCHEMA(members) STATE ",'schema':{" members "}}"
#define SECOND(members) SCHEMA("'properties':[" HP ",{" members "}]")
#define TYPED(type, members) SECOND("'name':'x','type':'" type "'," members)
#define NOWHERE(members) SCHEMA("'properties':[" HP "]," members)
#define ENDLESS(members) SCHEMA("'properties':[" POINT ",'min':0}]," members)
#define MAP(members) SCHEMA("'properties':[" POINT ",'min':0,'max':255}]," members)
#define ROWS(rows) MAP("'walls':{'cell_size':1,'rows':" rows "}")

static void each_rule_has_an_error_that_names_its_field(void **state)
{
	static const char *const CASES[][2] = {
		{STATE "}", "schema: missing"},
		{STATE ",'schema':[]}", "schema: got an array"},
		{CREATE ",'schema':{}}", "schema: means nothing in a lockstep room"},
		{"{'op':'get','room':'m','schema':{}}", "schema: not a field of get"},
		{SCHEMA(""), "schema.properties: missing"},
		{SCHEMA("'propertes':[]"),
		 "schema.propertes: unknown field; did you mean \"properties\""},
		{SCHEMA("'properties':[]"), "schema.properties: has 0 entries"},
		{SCHEMA("'properties':['hp']"), "schema.properties[0]: got a string"},
		{SECOND("'type':'u8'"), "schema.properties[1].name: missing"},
		{SECOND("'name':'hp','type':'u8'"),
		 "schema.properties[1].name: \"hp\" is there twice"},
		{SECOND("'name':'abcdefghijklmnopqrstuvwxy'"),
		 "schema.properties[1].name: is 25 bytes"},
		{SECOND("'name':'x'"), "schema.properties[1].type: missing"},
		{SECOND("'name':'x','type':'f64'"),
		 "schema.properties[1].type: \"f64\" is unknown"},
		{SECOND("'name':'x','type':'bytes'"), "schema.properties[1].length: missing"},
		{TYPED("u8", "'colour':1"),
		 "schema.properties[1].colour: unknown field; remove it"},
		{TYPED("u8", "'length':0"), "schema.properties[1].length: 0 is outside 1..1000"},
		{TYPED("u8", "'length':1000"), "schema.properties: take 1001 bytes"},
		{TYPED("u8", "'max':256"),
		 "schema.properties[1].max: 256 is outside 0..255, which"},
		{TYPED("i8", "'min':0.5"), "schema.properties[1].min: 0.5 is not a whole number"},
		{TYPED("f32", "'min':-1e39"), "schema.properties[1].min: -1e+39 is outside"},
		{TYPED("u8", "'min':'1'"), "schema.properties[1].min: got a string"},
		{TYPED("u8", "'min':2,'max':1"), "schema.properties[1].max: 1 is below min"},
		{TYPED("bytes", "'length':1,'max':1"),
		 "schema.properties[1].max: bytes have no range"},
		{SECOND("'name':'x','type':'string'"), "schema.properties[1].length: missing"},
		{TYPED("angle", "'max':1"),
		 "schema.properties[1].max: the type angle has no range"},
		{TYPED("quaternion", "'length':3"),
		 "schema.properties[1].length: a quaternion always"},
		{TYPED("u8", "'precision':1"),
		 "schema.properties[1].precision: the type u8 has none"},
		{TYPED("f32", "'precision':1"), "schema.properties[1].precision: needs a range"},
		{TYPED("angle", "'precision':1"),
		 "schema.properties[1].precision: 1 is in radians"},
		{TYPED("f32", "'min':0,'max':1,'precision':0"),
		 "schema.properties[1].precision: 0 puts"},
		{TYPED("f32", "'min':0,'max':1,'precision':1e-7"),
		 "schema.properties[1].precision: 1e-07 puts"},
		{NOWHERE("'kinds':[{'name':'a','properties':[],'avatar':1}]"),
		 "schema.kinds[0].avatar: got "},
		{NOWHERE("'kinds':['crate']"), "schema.kinds[0]: got a string"},
		{NOWHERE("'kinds':[{'name':'a'}]"), "schema.kinds[0].properties: missing"},
		{NOWHERE("'kinds':[{'name':'a','properties':['mp']}]"),
		 "schema.kinds[0].properties: none is named"},
		{NOWHERE("'kinds':[{'name':'a','properties':[],'take':true}]"),
		 "schema.kinds[0].take: got "},
		{NOWHERE("'kinds':[{'name':'a','properties':[],'spawn':'host'}]"),
		 "schema.kinds[0].spawn: names the host"},
		{NOWHERE("'kinds':[{'name':'a','properties':[]},{'name':'a'}]"),
		 "schema.kinds[1].name: \"a\" is there twice"},
		{TYPED("u8", "'write':'me'"), "schema.properties[1].write: \"me\" is unknown"},
		{TYPED("u8", "'write':[]"), "schema.properties[1].write: is empty"},
		{TYPED("u8", "'see':['owner','host']"), "schema.properties[1].see: names the host"},
		{NOWHERE("'spawn':'host'"), "schema.spawn: names the host"},
		{NOWHERE("'spawn':'owner'"), "schema.spawn: \"owner\" is unknown"},
		{NOWHERE("'respawn':true"), "schema.respawn: got "},
		{NOWHERE("'respawn':'free'"), "schema.respawn: \"free\" is unknown; use \"move\""},
		{NOWHERE("'position':'at'"), "schema.position: no property is named \"at\""},
		{NOWHERE("'position':'hp'"), "schema.position: the property \"hp\" can't hold"},
		{SECOND("'name':'position','type':'bool','length':2"),
		 "schema.position: the property"},
		{NOWHERE("'cell_size':1"), "schema.cell_size: needs a position"},
		{NOWHERE("'max_speed':1"), "schema.max_speed: needs a position"},
		{NOWHERE("'walls':{}"), "schema.walls: needs a position"},
		{ENDLESS("'cell_size':1"), "schema.cell_size: needs a bounded position"},
		{ENDLESS("'walls':{}"), "schema.walls: needs a bounded position"},
		{MAP("'cell_size':0.99"), "schema.cell_size: 0.99 cuts the position's 0..255"},
		{MAP("'max_speed':-1"), "schema.max_speed: -1 is outside"},
		{MAP("'max_speed':1e-60"), "schema.max_speed: 1e-60 is too small"},
		{MAP("'walls':[]"), "schema.walls: got an array"},
		{MAP("'walls':{'row':[]}"), "schema.walls.row: unknown field"},
		{MAP("'walls':{'rows':['#']}"), "schema.walls.cell_size: missing"},
		{MAP("'walls':{'cell_size':0}"), "schema.walls.cell_size: is 0"},
		{ROWS("null"), "schema.walls.rows: missing"},
		{ROWS("['']"), "schema.walls.rows: has no cell"},
		{ROWS("['.',1]"), "schema.walls.rows[1]: got a number"},
		{ROWS("['.#\\u0000']"), "schema.walls.rows[0]: column 2 is neither"},
		{PLAIN ",'wait_ms':0}", "wait_ms: means nothing in a state room"},
		{PLAIN ",'late':'next'}", "late: means nothing in a state room"},
		{PLAIN ",'snapshot_kb':1}", "snapshot_kb: means nothing in a state room"},
		{PLAIN ",'hash_interval':1}", "hash_interval: means nothing in a state room"},
		{PLAIN ",'host_rotate_s':1}", "host_rotate_s: the room has no host"},
		{CREATE ",'entities':9}", "entities: means nothing in a lockstep room"},
		{CREATE ",'host':true}", "host: means nothing in a lockstep room"},
		{CREATE ",'held_kinds':1}", "held_kinds: got a number; give an array"},
		{CREATE ",'held_kinds':[32]}", "held_kinds: 32 is outside 0..31"},
	};
	(void)state;
	for (size_t i = 0; i < COUNT_OF(CASES); i++)
		assert_refused(CASES[i][0], CASES[i][1]);
}

/* As the engine reads it. */
static struct schema schema_of(struct api_request *request, const char *quoted)
{
	struct schema schema;
	assert_true(read_quoted(request, quoted));
	struct reader reader = reader_of(request->schema.data, request->schema.size);
	assert_true(schema_read(&schema, &reader));
	assert_int_equal(reader_left(&reader), 0);
	return schema;
}

static void the_engine_reads_what_the_request_said(void **state)
{
	struct api_request request;
	struct schema schema =
		schema_of(&request, STATE
			  ",'host':true,'schema':{'properties':["
			  "{'name':'hp','type':'i8','write':'authority','see':['owner','host']},"
			  "{'name':'at','type':'f32','length':3,'min':-5,'max':0.1}],"
			  "'position':'at','spawn':'host','cell_size':2,'max_speed':1.5,"
			  "'respawn':'anywhere',"
			  "'walls':{'cell_size':0.5,'rows':['..#.','#','.#']}}}");
	const struct property *hp = &schema.properties[0], *at = &schema.properties[1];
	(void)state;

	assert_true(hp->type == TYPE_I8 && hp->length == 1 && hp->min == -128 && hp->max == 127);
	assert_true(hp->writers == PARTY_AUTHORITY && hp->readers == (PARTY_OWNER | PARTY_HOST));
	assert_true(at->writers == PARTY_OWNER && at->readers == PARTY_EVERYONE);
	assert_true(at->length == 3 && at->min == -5 && at->max == 0.1F);
	assert_true(schema.count == 2 && schema.position == 1 && schema.spawners == PARTY_HOST);
	assert_true(schema.cell_size == 2 && schema.max_speed == 1.5 && schema.respawns_anywhere);
	assert_true(schema.walls.cell_size == 0.5 && schema.walls.columns == 4 &&
		    schema.walls.rows == 3);
	assert_memory_equal(schema.walls.blocked, "\x14\x02", 2);
	assert_int_equal(request.state_kb, schema_memory_kb(&schema, &request.settings, 5));
	request_free(&request);

	schema = schema_of(&request, ENDLESS("'max_speed':1"));
	assert_true(schema.position == 0 && schema.spawners == PARTY_EVERYONE);
	assert_true(schema.properties[0].max == FLT_MAX && !schema.respawns_anywhere);
	request_free(&request);
}

/* A request with that many properties of the longest names, and walls of that size. */
static char *sized(unsigned properties, int columns, unsigned rows)
{
	char *text, *row = memset(allocate_zeroed((size_t)columns + 1), '#', (size_t)columns);
	size_t size;
	FILE *out = must(open_memstream(&text, &size));

	fputs(STATE ",'schema':{'cell_size':1,'properties':[" POINT ",'min':0,'max':255}", out);
	for (unsigned i = 1; i < properties; i++)
		fprintf(out, ",{'name':'%024u','type':'u8'}", i);
	fputs("],'walls':{'cell_size':1,'rows':[", out);
	for (unsigned i = 0; i < rows; i++)
		fprintf(out, "%s'%s'", i ? "," : "", row);
	fputs("]}}}", out);
	assert_int_equal(fclose(out), 0);
	free(row);
	return text;
}

static void limits_are_exact(void **state)
{
	char *texts[] = {sized(32, 512, 256), sized(33, 1, 1), sized(1, 513, 256),
			 sized(1, 65536, 1)};
	struct api_request request;
	(void)state;

	assert_int_equal(schema_of(&request, texts[0]).walls.blocked[WALL_CELLS_MAX / 8 - 1], 0xff);
	request_free(&request);
	assert_refused(texts[1], "schema.properties: has 33 entries");
	assert_refused(texts[2], "schema.walls.rows: has 513 by 256 cells");
	assert_refused(texts[3], "schema.walls.rows: has 65536 by 1 cells");
	assert_read(TYPED("u8", "'length':999"));
	for (size_t i = 0; i < COUNT_OF(texts); i++)
		free(texts[i]);
}

static void defaults_follow_the_mode_and_the_seats(void **state)
{
	struct api_request request;
	const struct room_settings *settings = &request.settings;
	(void)state;

	assert_true(
		read_quoted(&request, PLAIN ",'spare_seats':499,'held_kinds':[31,0],'late':null}"));
	assert_true(settings->tick_hz == 20 && !settings->start_timeout_ms && !settings->replay);
	assert_true(settings->entities == 1000 && settings->history_kb == 628);
	assert_int_equal(settings->held_kinds, 0x80000001);

	/* What `get` shows can be asked for again. */
	char *shown = json_into_text(settings_json(settings));
	char *again = allocate_text(CREATE ",'schema':{'properties':[" HP "]},%s", shown + 1);
	assert_true(ask_the_same(again, PLAIN ",'spare_seats':499,'held_kinds':[0,31]}"));
	free(shown);
	free(again);
	request_free(&request);
}

static void a_schema_is_compared_by_meaning(void **state)
{
	(void)state;
	assert_true(ask_the_same(TYPED("u8", "'max':255"), TYPED("u8", "'write':['owner']")));
	assert_false(ask_the_same(TYPED("u8", "'max':255"), TYPED("u8", "'max':254")));
	assert_false(ask_the_same(ROWS("['.#']"), ROWS("['#.']")));
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(each_rule_has_an_error_that_names_its_field),
		cmocka_unit_test(the_engine_reads_what_the_request_said),
		cmocka_unit_test(limits_are_exact),
		cmocka_unit_test(defaults_follow_the_mode_and_the_seats),
		cmocka_unit_test(a_schema_is_compared_by_meaning),
	};
	return cmocka_run_group_tests(tests, NULL, NULL);
}

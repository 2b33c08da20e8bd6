#include "tests/unit/control/requests.h"

#define CREATE "{'op':'create','room':'m','players':['a']"

static void errors_name_the_field_and_the_cause(void **state)
{
	static const char *const CASES[][2] = {
		{"[]", "json: got an array"},
		{"{'op':'list','op':'get'}", "json: not valid JSON"},
		{"{}", "op: missing"},
		{"{'op':'make'}", "op: \"make\" is unknown; use \"create\", \"join\""},
		{"{'op':'list\\u0000'}", "op: \"list\" is unknown"},
		{"{'op':'get'}", "room: missing"},
		{"{'op':'get','rom':'m'}", "rom: unknown field for get; did you mean \"room\"?"},
		{"{'op':'get','room':true}", "room: got true; give a string"},
		{"{'op':'get','room':7.5}", "room: 7.5 is not whole"},
		{"{'op':'get','room':7.6561198012346e+16}",
		 "room: 7.6561198012346e+16 is not whole, or may have lost digits"},
		{"{'op':'get','room':'m','Room':'n'}",
		 "room: is there twice, as \"room\" and \"Room\""},
		{"{'op':'list','deadline_ms':1798214400}", "deadline_ms: looks like a Unix time"},
		{"'{}'", "json: got a string; give an object, and encode it only once"},
		{"{'op':'create','room':'m','players':[7,'7']}",
		 "players[1]: \"7\" is there twice"},
		{"{'op':'create','room':'m','players':[{'Name':null,'name':'a'}]}",
		 "players[0].name: is there twice"},
		{CREATE ",'tick_hz':[]}", "tick_hz: got an array"},
		{"{'op':'get','room':''}", "room: is empty"},
		{"{'op':'get','room':'a\\tb'}", "room: has a control character"},
		{"{'op':'get','room':'a\\u0000'}", "room: has a control character"},
		{"{'op':'get','room':'a\\u009b'}", "room: has a control character"},
		{"{'op':'get','room':'m','tick_hz':1}", "tick_hz: not a field of get"},
		{"{'op':'kick','room':'m'}", "player: missing"},
		{"{'op':'list','reply_to':'{f}:events'}", "reply_to: must begin with {f}:"},
		{"{'op':'list','limit':1001}", "limit: 1001 is outside 1..1000"},
		{CREATE ",'tik_hz':1}",
		 "tik_hz: unknown field for create; did you mean \"tick_hz\"?"},
		{CREATE ",'tick_hz':-1}", "tick_hz: -1 is outside 1..240"},
		{CREATE ",'tick_hz':4294967311}", "tick_hz: 4294967311 is outside"},
		{CREATE ",'tick_hz':15.5}", "tick_hz: 15.5 is not a whole number"},
		{CREATE ",'tick_hz':'15'}", "tick_hz: got a string"},
		{CREATE ",'encrypt':1}", "encrypt: got a number; give true or false"},
		{CREATE ",'late':'x'}", "late: \"x\" is unknown; use \"next\" or \"drop\""},
		{CREATE ",'mode':'turns'}", "mode: \"turns\" is unknown"},
		{CREATE ",'spare_seats':1024}", "spare_seats: 1024 and 1 players exceed"},
		{"{'op':'create','room':'m','players':2}", "players: got a number"},
		{"{'op':'create','room':'m','players':[{'name':'a','role':'spectator'}]}",
		 "players: has no player"},
		{"{'op':'create','room':'m','players':['a',{'name':'a'}]}",
		 "players[1]: \"a\" is there"},
		{"{'op':'create','room':'m','players':[{}]}", "players[0].name: missing"},
		{"{'op':'create','room':'m','players':[{'nick':'a'}]}", "players[0].nick: unknown"},
		{"{'op':'create','room':'m','players':[{'role':'x'}]}", "players[0].role: \"x\""},
	};
	(void)state;
	for (size_t i = 0; i < COUNT_OF(CASES); i++)
		assert_refused(CASES[i][0], CASES[i][1]);
}

static void limits_are_exact(void **state)
{
	char text[4096], players[2048] = "'0'";
	(void)state;

	format_into(text, sizeof text, "{'op':'get','room':'%064d'}", 0);
	assert_read(text);
	format_into(text, sizeof text, "{'op':'get','room':'%065d'}", 0);
	assert_refused(text, "room: is 65 bytes");
	format_into(text, sizeof text, CREATE ",'metadata':'%01024d'}", 0);
	assert_read(text);
	format_into(text, sizeof text, CREATE ",'metadata':['%01021d']}", 0);
	assert_refused(text, "metadata: is 1025 bytes");

	for (unsigned i = 1; i < PLAYERS_MAX; i++)
		format_into(strchr(players, '\0'), 16, ",'%u'", i);
	format_into(text, sizeof text, "{'op':'create','room':'m','players':[%s]}", players);
	assert_read(text);
	format_into(text, sizeof text, "{'op':'create','room':'m','players':[%s,'x']}", players);
	assert_refused(text, "players: 129 players is outside 1..128");
}

static void values_are_read_as_other_languages_write_them(void **state)
{
	static const char METADATA[] = "{\"z\":[0.1,\"é\"],\"a\":null}";
	struct api_request request;
	(void)state;

	assert_true(read_quoted(&request,
				CREATE ",'tick_hz':3e1,'wait_ms':15.0,'late':null,'role':null,"
				       "'metadata':{'z':[0.1, '\\u00e9'], 'a':null}}"));
	assert_int_equal(request.settings.tick_hz, 30);
	assert_int_equal(request.settings.wait_ms, 15);
	assert_int_equal(request.metadata.size, strlen(METADATA));
	assert_memory_equal(request.metadata.data, METADATA, strlen(METADATA));
	request_free(&request);
}

static void encoders_may_spell_it_their_own_way(void **state)
{
	static const char *const SAME[][2] = {
		{CREATE ",'tick_hz':30,'late':'drop'}",
		 "\ufeff{'Op':'Create','Room':'m','Players':[{'Name':'a','Role':'Player'}],"
		 "'TickHz':30,'Late':'DROP'}\r\n"},
		{CREATE ",'tick_hz':30,'wait_ms':5}", CREATE ",'tickHz':30,'wait-ms':5}"},
		{CREATE "}", CREATE ",'held_kinds':{},'region':{},'labels':[]}"},
		{CREATE "}", "{'op':'create','room':'m','players':[{'name':'a','pings':[]}]}"},
		{"{'op':'create','room':'42','players':['76561198012345679','7','-1']}",
		 "{'op':'create','room':42,'players':[76561198012345679,7.0,{'name':-1}]}"},
		{"{'op':'ticket','room':'m','player':'8','replaces':'7'}",
		 "{'op':'ticket','room':'m','player':8,'replaces':7,'request_id':1}"},
		{"{'op':'get','room':'🎮/部屋'}",
		 "{'op':'get','room':'\\ud83c\\uDFAE\\/\\u90e8\\u5c4b'}"},
	};
	(void)state;
	for (size_t i = 0; i < COUNT_OF(SAME); i++)
		assert_true(ask_the_same(SAME[i][0], SAME[i][1]));
	assert_false(ask_the_same("{'op':'get','room':'m'}", "{'op':'get','room':'M'}"));
}

static void what_is_not_json_is_told_with_its_mend(void **state)
{
	static const char *const CASES[][2] = {
		{"{'room':18446744073709551615}", "put a number of this size in quotes"},
		{"{'room':'caf\xe9'}", "send it as UTF-8"},
		{"{'room':'a\\ud83c'}", "cut in half"},
		{"{'room':'a','room':'b'}", "duplicate object key near '\"room\"'; remove one"},
	};
	(void)state;
	for (size_t i = 0; i < COUNT_OF(CASES); i++) {
		struct api_request request;
		assert_false(read_quoted(&request, CASES[i][0]));
		request_free(&request);
		assert_non_null(strstr(problem.text, CASES[i][1]));
	}
}

static void fingerprints_follow_meaning_not_spelling(void **state)
{
	(void)state;
	assert_true(ask_the_same(CREATE "}", CREATE ",'tick_hz':15.0,'deadline_ms':5}"));
	assert_false(ask_the_same(CREATE "}", CREATE ",'tick_hz':16}"));
	assert_true(ask_the_same(CREATE ",'labels':['a','b']}", CREATE ",'labels':['b','a']}"));
	assert_false(ask_the_same(CREATE ",'labels':['a','b']}", CREATE ",'labels':['a']}"));
	assert_false(ask_the_same(CREATE "}", CREATE ",'metadata':'x'}"));
	assert_false(ask_the_same(
		CREATE "}",
		"{'op':'create','room':'m','players':[{'name':'a','role':'authority'}]}"));
	assert_false(ask_the_same("{'op':'pause','room':'m'}", "{'op':'resume','room':'m'}"));
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(errors_name_the_field_and_the_cause),
		cmocka_unit_test(limits_are_exact),
		cmocka_unit_test(values_are_read_as_other_languages_write_them),
		cmocka_unit_test(encoders_may_spell_it_their_own_way),
		cmocka_unit_test(what_is_not_json_is_told_with_its_mend),
		cmocka_unit_test(fingerprints_follow_meaning_not_spelling),
	};
	return cmocka_run_group_tests(tests, NULL, NULL);
}

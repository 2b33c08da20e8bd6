#include "control/fleet/outcome.h"

#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>
#include <stdlib.h>

#include <cmocka.h>

enum { HOLDERS_MAX = 8 };

/*
 * `holder` is NAME or NAME=RESULT, after a ~ if its seat has gone to another. Names that begin with
 * "ref" are authorities', and no result is due from "gone".
 */
static void add(struct room_report *report, const char *holder)
{
	bool is_former = *holder == '~';
	const char *name = holder + is_former;
	size_t name_size = strcspn(name, "=");
	bool reported = name[name_size];
	const char *text = name + name_size + reported;
	struct bytes result = {(const uint8_t *)text, strlen(text)};
	enum role role = strncmp(name, "ref", 3) ? ROLE_PLAYER : ROLE_AUTHORITY;
	if (is_former) {
		struct result_holder *former = &report->former[report->room.former_count++];
		*former = (struct result_holder){
			.role = role, .revision = reported, .result_size = (uint16_t)result.size};
		memcpy(former->name, name, name_size);
		memcpy(former->result, result.data, result.size);
		return;
	}
	struct reported_seat *entry = &report->seats[report->room.seat_count++];
	*entry = (struct reported_seat){{.role = role,
					 .has_result = reported,
					 .result_is_due = strncmp(name, "gone", 4) != 0},
					result};
	memcpy(entry->seat.name, name, name_size);
}

/* `expected` is [results_agree, results_missing, results_differing], with ' for ". */
static void check(const char *expected, uint32_t omitted, const char **holders)
{
	struct reported_seat seats[HOLDERS_MAX];
	struct result_holder former[HOLDERS_MAX];
	struct room_report report = {
		.room.former_omitted = omitted, .seats = seats, .former = former};
	for (; *holders; holders++)
		add(&report, *holders);
	json_t *event = json_object();
	outcome_put(event, &report);
	char *text = json_into_text(json_pack("[OOO]", json_object_get(event, "results_agree"),
					      json_object_get(event, "results_missing"),
					      json_object_get(event, "results_differing")));
	for (char *quote; (quote = strchr(text, '"'));)
		*quote = '\'';
	assert_string_equal(text, expected);
	assert_int_equal(number_at(event, "results_omitted"), omitted);
	free(text);
	json_decref(event);
}

#define CHECK(expected, ...) check(expected, 0, (const char *[]){__VA_ARGS__, NULL})

static void results_agree_only_if_none_that_is_due_is_missing(void **state)
{
	(void)state;
	CHECK("[true,[],[]]", "ann=a", "bob=a", "gone");
	CHECK("[true,[],[]]", "ann=", "bob=");
	CHECK("[false,['bob','cy'],[]]", "ann=a", "bob", "cy");
	CHECK("[false,['ref'],[]]", "ann=a", "ref");
	CHECK("[null,['ann'],[]]", "ann");
	check("[false,[],[]]", 1, (const char *[]){"ann=a", NULL});
}

static void those_who_differ_from_the_authority_or_the_majority_are_named(void **state)
{
	(void)state;
	CHECK("[false,[],['ann']]", "ann=b", "bob=a", "cy=a");
	CHECK("[false,[],['gone']]", "ann=a", "gone=\xff", "cy=a");
	CHECK("[false,[],['ann','bob']]", "ann=a", "bob=b");
	CHECK("[false,[],['ann','bob']]", "ann=a", "bob=a", "ref=b");
	CHECK("[false,[],['ann','ref1','ref2']]", "ann=a", "ref1=a", "ref2=b");
}

static void a_former_holder_counts_until_its_name_reports_again(void **state)
{
	(void)state;
	CHECK("[false,['bob'],[]]", "ann=a", "~bob");
	CHECK("[false,[],['bob','ann']]", "ann=a", "~bob=b", "bob");
	CHECK("[true,[],[]]", "ann=a", "~bob=b", "bob=a");
	CHECK("[true,[],[]]", "ann=a", "~bob", "bob=a");
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(results_agree_only_if_none_that_is_due_is_missing),
		cmocka_unit_test(those_who_differ_from_the_authority_or_the_majority_are_named),
		cmocka_unit_test(a_former_holder_counts_until_its_name_reports_again),
	};
	return cmocka_run_group_tests(tests, NULL, NULL);
}

/*
 * The messages between control and the dataplane, and the checkpoints that an engine restores. An
 * input is parts, each one step.
 */
#include "control/http/metrics.h"
#include "control/http/status.h"
#include "tests/fuzz/fuzz.h"
#include "tests/fuzz/node/node.h"

enum step {
	TO_ENGINE,  /* a type, and a body */
	TO_CONTROL, /* the same */
	AS_ANSWER,  /* the same, in place of the engine's next answer */
	GREET,      /* the body of the next HELLO */
	GARBLE,     /* bytes for control, with no framing */
	REQUEST,    /* JSON, to make control ask something */
	ADOPT,      /* the fields of a struct remains */
	JOIN,       /* a seat of the first room */
	WAIT,       /* tenths of a second */
	STEP_COUNT,
};

enum { STEPS_MAX = 24, TENTHS_MAX = 32 };

static void adopt(struct reader *body)
{
	struct remains remains = {.first_record = read_u32(body)};
	remains.before = read_sized(body);
	remains.after = read_sized(body);
	remains.body = read_rest(body);
	hosted_adopt(&remains);
}

static void pass_message(void (*pass)(enum ipc_type, struct bytes), struct reader *body)
{
	enum ipc_type type = read_u8(body);
	pass(type, read_rest(body));
}

static void take_step(enum step step, struct reader *body)
{
	switch (step) {
	case TO_ENGINE:
		return pass_message(fake_dataplane_command, body);
	case TO_CONTROL:
		return pass_message(fake_dataplane_forge, body);
	case AS_ANSWER:
		return pass_message(fake_dataplane_forge_answer, body);
	case GREET:
		return fake_dataplane_forge_greeting(read_rest(body));
	case GARBLE:
		return fake_dataplane_garble(read_rest(body));
	case REQUEST:
		return fake_redis_add_entry(&fuzzed_node.keyspace.requests, read_rest(body));
	case ADOPT:
		return adopt(body);
	case JOIN:
		return players_add(read_u8(body));
	default:
		return node_run(read_u8(body) % TENTHS_MAX * MS_PER_S / 10);
	}
}

static void show_status(void)
{
	struct evbuffer *metrics = must(evbuffer_new());
	metrics_write(metrics, &fuzzed_node.status);
	evbuffer_free(metrics);
	free(json_into_text(status_json(&fuzzed_node.status)));
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	struct reader input = reader_of(data, size);
	struct part part;
	bool forged = false;

	node_begin();
	for (unsigned steps = 0; steps < STEPS_MAX && read_part(&input, &part); steps++) {
		enum step step = part.kind % STEP_COUNT;
		forged |= step >= TO_CONTROL && step <= GARBLE;
		take_step(step, &part.body);
		node_run(0);
	}
	if (forged)
		show_status();
	node_end();
	return 0;
}

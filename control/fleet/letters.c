#include "control/fleet/letters.h"

#include <sodium.h>

#include "control/basics.h"
#include "control/fleet/record.h"
#include "control/fleet/redis.h"
#include "control/moves/arrival.h"
#include "control/moves/departure.h"

enum { BASE64 = sodium_base64_VARIANT_ORIGINAL };

static const struct {
	const char *word;
	letter_reader *read;
} KINDS[LETTER_KIND_COUNT] = {
#define AS_KIND(symbol, word, reader) {word, reader},
	LETTER_KINDS(AS_KIND)};

struct envelope {
	struct node *node;
	json_t *fields;
};

json_t *letter_begin(const struct node *node, enum letter_kind kind,
		     const uint8_t instance[INSTANCE_BYTES], struct bytes body)
{
	size_t size = sodium_base64_encoded_len(body.size, BASE64);
	char *encoded = allocate_zeroed(size);
	json_t *letter = json_object();

	if (body.size)
		sodium_bin2base64(encoded, size, body.data, body.size, BASE64);
	put_text(letter, "kind", KINDS[kind].word);
	put_text(letter, "from", node->config.node.name);
	put_text(letter, "instance", instance_to_text(instance).text);
	put_text(letter, "body", encoded);
	free(encoded);
	return letter;
}

void letters_post(struct node *node, const char *to, json_t *letter, redis_replied *replied,
		  void *context)
{
	struct key stream = keyspace_letters(&node->keyspace, to);
	char *text = json_into_text(letter);
	redis_run(node->redis, SCRIPT_post, WORDS(stream.name), WORDS(text), replied, context);
	free(text);
}

/* A damaged letter, or one of a kind from a later release, is passed over. */
static void read_letter(struct node *node, const json_t *fields, uint64_t now_ms)
{
	const char *encoded = text_at(fields, "body");
	size_t size = strlen(encoded);
	uint8_t *body = allocate_zeroed(size);
	struct letter letter = {.from = text_at(fields, "from"),
				.body.data = body,
				.fields = fields,
				.read_ms = now_ms};

	if (instance_from_text(letter.instance, text_at(fields, "instance")) &&
	    sodium_base642bin(body, size, encoded, size, NULL, &letter.body.size, NULL, BASE64) ==
		    0)
		for (unsigned i = 0; i < LETTER_KIND_COUNT; i++)
			if (strcmp(KINDS[i].word, text_at(fields, "kind")) == 0)
				KINDS[i].read(node, &letter);
	free(body);
}

static void on_received(void *context, const redisReply *reply)
{
	struct envelope *envelope = context;
	if (reply)
		read_letter(envelope->node, envelope->fields, reply_number(reply, 0));
	json_decref(envelope->fields);
	free(envelope);
}

void letters_receive(struct node *node, const char *entry_id, const char *text)
{
	struct envelope *envelope = allocate_zeroed(sizeof *envelope);
	*envelope = (struct envelope){node, json_loads(text, 0, NULL)};
	redis_run(node->redis, SCRIPT_receive, WORDS(node->keyspace.letters.name), WORDS(entry_id),
		  on_received, envelope);
}

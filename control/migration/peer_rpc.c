#include "control/migration/peer_rpc.h"

#include <openssl/evp.h>

#include "control/base/memory.h"
#include "control/fleet/record.h"
#include "control/fleet/session.h"
#include "control/migration/source.h"
#include "control/migration/target.h"
#include "protocol/numbers.h"

/*
 * A letter is a line of JSON, then its body in base64. Inside the JSON, and with libsodium's
 * constant-time codec, a large handover would take most of the second that its commit has.
 */

static const struct {
	const char *word;
	letter_reader *read;
} KINDS[LETTER_KIND_COUNT] = {
#define AS_KIND(symbol, word, reader) {word, reader},
	LETTER_KINDS(AS_KIND)};

struct envelope {
	struct node *node;
	json_t *fields;
	struct bytes body; /* owned */
};

json_t *letter_begin(const struct node *node, enum letter_kind kind,
		     const uint8_t instance[INSTANCE_BYTES], struct bytes body)
{
	json_t *letter = json_object();
	put_text(letter, "kind", KINDS[kind].word);
	put_text(letter, "from", node->config.node.name);
	put_text(letter, "instance", instance_to_text(instance).text);
	/* Raw, until letters_post() takes it out. */
	put(letter, "body",
	    json_stringn_nocheck(body.size ? (const char *)body.data : "", body.size));
	return letter;
}

static char *letter_into_text(json_t *letter)
{
	json_t *body = json_incref(json_object_get(letter, "body"));
	size_t size = json_string_length(body);

	json_object_del(letter, "body");
	char *text = json_into_text(letter);
	size_t line = strlen(text);
	text = must(realloc(text, line + sizeof "\n" + 4 * divide_up(size, 3)));
	text[line] = '\n';
	EVP_EncodeBlock((uint8_t *)text + line + 1, (const uint8_t *)json_string_value(body),
			(int)size);
	json_decref(body);
	return text;
}

void letters_post(struct node *node, const char *to, json_t *letter, redis_replied *replied,
		  void *context)
{
	struct key stream = keyspace_letters(&node->keyspace, to);
	char *text = letter_into_text(letter);
	redis_run(node->redis, SCRIPT_rpc_send, WORDS(stream.name), WORDS(text), replied, context);
	free(text);
}

/* Leaves `fields` NULL if the letter is damaged. */
static void unpack(struct envelope *envelope, const char *text)
{
	const char *encoded = strchr(text, '\n');
	if (!encoded)
		return;
	size_t line = (size_t)(encoded++ - text), size = strlen(encoded);
	uint8_t *body = must(malloc(size + 1));
	int padded = EVP_DecodeBlock(body, (const uint8_t *)encoded, (int)size);

	envelope->body.data = body;
	if (padded < 0)
		return;
	if (padded)
		envelope->body.size =
			(size_t)padded - (encoded[size - 1] == '=') - (encoded[size - 2] == '=');
	envelope->fields = json_loadb(text, line, 0, NULL);
}

/* A damaged letter, or one of a kind from a later release, is passed over. */
static void read_letter(const struct envelope *envelope, uint64_t now_ms)
{
	const json_t *fields = envelope->fields;
	struct letter letter = {.from = text_at(fields, "from"),
				.body = envelope->body,
				.fields = fields,
				.read_ms = now_ms};

	if (instance_from_text(letter.instance, text_at(fields, "instance")))
		for (unsigned i = 0; i < LETTER_KIND_COUNT; i++)
			if (strcmp(KINDS[i].word, text_at(fields, "kind")) == 0)
				KINDS[i].read(envelope->node, &letter);
}

static void on_received(void *context, const redisReply *reply)
{
	struct envelope *envelope = context;
	if (reply)
		read_letter(envelope, reply_number(reply, 0));
	json_decref(envelope->fields);
	free((void *)envelope->body.data);
	free(envelope);
}

void letters_receive(struct node *node, const char *entry_id, const char *text)
{
	struct envelope *envelope = allocate_zeroed(sizeof *envelope);
	envelope->node = node;
	unpack(envelope, text);
	redis_run(node->redis, SCRIPT_rpc_receive, WORDS(node->keyspace.letters.name),
		  WORDS(entry_id), on_received, envelope);
}

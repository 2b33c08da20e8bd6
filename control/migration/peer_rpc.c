#include "control/migration/peer_rpc.h"

#include <openssl/evp.h>

#include "control/base/memory.h"
#include "control/fleet/record.h"
#include "control/fleet/session.h"
#include "control/migration/source.h"
#include "control/migration/target.h"
#include "protocol/numbers.h"

/*
 * A message is a line of JSON, then its body in base64. Inside the JSON, and with libsodium's
 * constant-time codec, a large handover would take most of the second that its commit has.
 */

static const struct {
	const char *word;
	peer_handler *read;
} KINDS[PEER_KIND_COUNT] = {
#define AS_KIND(symbol, word, reader) {word, reader},
	PEER_MESSAGE_KINDS(AS_KIND)};

struct received_message {
	struct node *node;
	json_t *fields;
	struct bytes body; /* owned */
};

json_t *peer_message_begin(const struct node *node, enum peer_message_kind kind,
			   const uint8_t instance[INSTANCE_BYTES], struct bytes body)
{
	json_t *message = json_object();
	put_text(message, "kind", KINDS[kind].word);
	put_text(message, "from", node->config.node.name);
	put_text(message, "instance", instance_to_text(instance).text);
	/* Raw, until peer_rpc_send() takes it out. */
	put(message, "body",
	    json_stringn_nocheck(body.size ? (const char *)body.data : "", body.size));
	return message;
}

static char *encode(json_t *message)
{
	json_t *body = json_incref(json_object_get(message, "body"));
	size_t size = json_string_length(body);

	json_object_del(message, "body");
	char *text = json_into_text(message);
	size_t line = strlen(text);
	text = must(realloc(text, line + sizeof "\n" + 4 * divide_up(size, 3)));
	text[line] = '\n';
	EVP_EncodeBlock((uint8_t *)text + line + 1, (const uint8_t *)json_string_value(body),
			(int)size);
	json_decref(body);
	return text;
}

void peer_rpc_send(struct node *node, const char *to, json_t *message, redis_replied *replied,
		   void *context)
{
	struct key stream = keyspace_peer_rpc(&node->keyspace, to);
	char *text = encode(message);
	session_run(node->redis, SCRIPT_rpc_send, WORDS(stream.name), WORDS(text), replied,
		    context);
	free(text);
}

/* Leaves `fields` NULL if the message is damaged. */
static void unpack(struct received_message *received, const char *text)
{
	const char *encoded = strchr(text, '\n');
	if (!encoded)
		return;
	size_t line = (size_t)(encoded++ - text), size = strlen(encoded);
	uint8_t *body = must(malloc(size + 1));
	int padded = EVP_DecodeBlock(body, (const uint8_t *)encoded, (int)size);

	received->body.data = body;
	if (padded < 0)
		return;
	if (padded)
		received->body.size =
			(size_t)padded - (encoded[size - 1] == '=') - (encoded[size - 2] == '=');
	received->fields = json_loadb(text, line, 0, NULL);
}

/* A damaged message, or one of a kind from a later release, is ignored. */
static void deliver(const struct received_message *received, uint64_t now_ms)
{
	const json_t *fields = received->fields;
	struct peer_message message = {.from = text_at(fields, "from"),
				       .body = received->body,
				       .fields = fields,
				       .read_ms = now_ms};

	if (instance_from_text(message.instance, text_at(fields, "instance")))
		for (unsigned i = 0; i < PEER_KIND_COUNT; i++)
			if (strcmp(KINDS[i].word, text_at(fields, "kind")) == 0)
				KINDS[i].read(received->node, &message);
}

static void on_received(void *context, const redisReply *reply)
{
	struct received_message *received = context;
	if (reply)
		deliver(received, reply_number(reply, 0));
	json_decref(received->fields);
	free((void *)received->body.data);
	free(received);
}

void peer_rpc_receive(struct node *node, const char *entry_id, const char *text)
{
	struct received_message *received = allocate_zeroed(sizeof *received);
	received->node = node;
	unpack(received, text);
	session_run(node->redis, SCRIPT_rpc_receive, WORDS(node->keyspace.peer_rpc.name),
		    WORDS(entry_id), on_received, received);
}

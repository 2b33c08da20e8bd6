#include "control/migration/peer_rpc.h"

#include <openssl/evp.h>

#include "control/fleet/record.h"
#include "control/redis/size_limit.h"
#include "protocol/numbers.h"

/*
 * A message is a line of JSON, then its body in base64. Inside the JSON, and with libsodium's
 * constant-time codec, a large handover would take most of the second that its commit has.
 */

_Static_assert(REDIS_STRING_BYTES_MAX > IPC_BYTES_MAX / 3 * 4 + 64 * 1024, "a handover fits");

static const char *const KINDS[] = {PEER_MESSAGE_KINDS(AS_WORD)};

struct received_message {
	json_t *fields;
	struct bytes body; /* owned */
};

struct received_entry {
	const struct peer_rpc *rpc;
	size_t count;
	struct received_message messages[];
};

void peer_rpc_send(const struct peer_rpc *rpc, struct peer_message message)
{
	json_t *fields = message.fields ?: json_object();
	put_text(fields, "kind", KINDS[message.kind]);
	put_text(fields, "from", rpc->node_name);
	put_text(fields, "instance", instance_to_text(message.instance).text);

	char *text = json_into_text(fields);
	size_t line = strlen(text);
	text = must(realloc(text, line + sizeof "\n" + 4 * divide_up(message.body.size, 3)));
	text[line] = '\n';
	EVP_EncodeBlock((uint8_t *)text + line + 1, message.body.data, (int)message.body.size);

	struct key stream = keyspace_peer_rpc(session_keys(rpc->redis), message.peer);
	session_batch(rpc->redis, SCRIPT_rpc_send,
		      (struct batch_item){stream.name, .values = WORDS(text)});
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

/* A damaged message is ignored. */
static void deliver(const struct peer_rpc *rpc, const struct received_message *received,
		    uint64_t read_ms)
{
	json_t *fields = received->fields;
	uint8_t instance[INSTANCE_BYTES];

	if (!instance_from_text(instance, text_at(fields, "instance")))
		return;
	for (unsigned kind = 0; kind < PEER_KIND_COUNT; kind++)
		if (strcmp(KINDS[kind], text_at(fields, "kind")) == 0)
			rpc->received(rpc->context, &(struct peer_message){
							    kind, text_at(fields, "from"), instance,
							    received->body, fields, read_ms});
}

static void on_consumed(void *context, const redisReply *reply)
{
	struct received_entry *entry = context;
	for (size_t i = 0; i < entry->count; i++) {
		if (reply)
			deliver(entry->rpc, &entry->messages[i], reply_number(reply, 0));
		json_decref(entry->messages[i].fields);
		free((void *)entry->messages[i].body.data);
	}
	free(entry);
}

void peer_rpc_receive(const struct peer_rpc *rpc, const char *entry_id, const redisReply *fields)
{
	size_t count = fields->elements / 2;
	struct received_entry *entry =
		allocate_zeroed(sizeof *entry + count * sizeof *entry->messages);

	*entry = (struct received_entry){rpc, count};
	for (size_t i = 0; i < count; i++)
		unpack(&entry->messages[i], reply_text(fields, 2 * i + 1));
	session_run_ahead(rpc->redis, SCRIPT_rpc_receive,
			  WORDS(session_keys(rpc->redis)->peer_rpc.name), WORDS(entry_id),
			  on_consumed, entry);
}

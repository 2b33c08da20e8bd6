#include "control/migration/peer_rpc.h"

#include <openssl/evp.h>

#include "control/fleet/record.h"
#include "control/redis/size_limit.h"
#include "protocol/numbers.h"

/*
 * A message is a line of JSON, then a line with its body in base64. Inside the JSON, and with
 * libsodium's constant-time codec, a large handover would take most of the second that its commit
 * has.
 */

_Static_assert(REDIS_STRING_BYTES_MAX > BATCH_FULL_BYTES + IPC_BYTES_MAX / 3 * 4 + 64 * 1024,
	       "a handover fits behind other messages");

static const char *const KINDS[] = {PEER_MESSAGE_KINDS(AS_WORD)};

struct received_message {
	json_t *fields;
	struct bytes body; /* owned */
};

struct received_entry {
	const struct peer_rpc *rpc;
	size_t count;
	struct received_message messages[BATCH_ITEMS_MAX];
};

void peer_rpc_send(const struct peer_rpc *rpc, struct peer_message message)
{
	json_t *fields = message.fields ?: json_object();
	put_text(fields, "kind", KINDS[message.kind]);
	put_text(fields, "from", rpc->node_name);
	put_text(fields, "instance", instance_to_text(message.instance).text);

	char *text = json_into_text(fields);
	size_t line = strlen(text), encoded = 4 * divide_up(message.body.size, 3);
	text = must(realloc(text, line + encoded + sizeof "\n\n"));
	text[line] = '\n';
	EVP_EncodeBlock((uint8_t *)text + line + 1, message.body.data, (int)message.body.size);
	memcpy(text + line + 1 + encoded, "\n", sizeof "\n");

	struct key stream = keyspace_peer_rpc(session_keys(rpc->redis), message.peer);
	session_batch(rpc->redis, SCRIPT_rpc_send,
		      (struct batch_item){stream.name, .values = WORDS(text), .joins = true});
	free(text);
}

static struct bytes take_line(const char **rest)
{
	const char *start = *rest, *end = strchrnul(start, '\n');
	*rest = end + (*end != '\0');
	return (struct bytes){(const uint8_t *)start, (size_t)(end - start)};
}

/* `fields` is NULL if the message is damaged. */
static struct received_message take_message(const char **rest)
{
	struct bytes json = take_line(rest), encoded = take_line(rest);
	uint8_t *body = must(malloc(encoded.size + 1));
	int padded = EVP_DecodeBlock(body, encoded.data, (int)encoded.size);
	const uint8_t *end = encoded.data + encoded.size;
	struct received_message received = {.body.data = body};

	if (padded > 0)
		received.body.size = (size_t)padded - (end[-1] == '=') - (end[-2] == '=');
	if (padded >= 0)
		received.fields = json_loadb((const char *)json.data, json.size, 0, NULL);
	return received;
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
	struct received_entry *entry = allocate_zeroed(sizeof *entry);

	entry->rpc = rpc;
	for (const char *rest = reply_text(fields, 1); *rest && entry->count < BATCH_ITEMS_MAX;)
		entry->messages[entry->count++] = take_message(&rest);
	session_run_ahead(rpc->redis, SCRIPT_rpc_receive,
			  WORDS(session_keys(rpc->redis)->peer_rpc.name), WORDS(entry_id),
			  on_consumed, entry);
}

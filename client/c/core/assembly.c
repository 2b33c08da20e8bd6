/* From records, in any order and with repeats, to whole frames in order. */
#include "client/c/core/client.h"
#include "protocol/entry.h"
#include "protocol/record.h"

static const uint8_t *find_key(const struct relay_connection *connection, uint32_t label)
{
	for (unsigned age = 1; age <= min(connection->key_count, RECORD_KEYS_KEPT); age++) {
		const struct record_key *known =
			&connection->record_keys[(connection->key_count - age) % RECORD_KEYS_KEPT];
		if (known->label == label)
			return known->key;
	}
	return NULL;
}

void assembly_take_key(tickrelay_client *client, const struct record_key *key)
{
	struct relay_connection *connection = &client->connection;
	if (find_key(connection, key->label))
		return;
	connection->record_keys[connection->key_count++ % RECORD_KEYS_KEPT] = *key;
	assembly_resume(client);
}

/* The entries that the library acts on without waiting for the game to reach them. */
static void act_on_entries(tickrelay_client *client, struct bytes entries)
{
	struct upload *upload = &client->uploads[UPLOAD_SNAPSHOT];
	struct reader reader = reader_of(entries.data, entries.size);
	for (struct entry entry; entry_read(&reader, &entry);) {
		if (entry.kind == ENTRY_END)
			client->reason = entry.reason;
		/* A pause has emptied the playout buffer. */
		if (entry.kind == ENTRY_RESUMED)
			client->last_release_us = 0;
		if (!upload->data || entry.frame != upload->frame)
			continue;
		if (entry.kind == ENTRY_SNAPSHOT_DONOR && entry.seat == client->ticket.pass.seat)
			upload_start(upload, &client->connection.link);
		else if (entry.kind == ENTRY_SNAPSHOT_KEPT)
			upload_drop(upload);
	}
}

/*
 * With a playout buffer frames leave a period apart, as long as none waits longer than the buffer.
 * The period is stretched a little, so that the buffer refills after the path has got slower.
 */
static uint64_t release_time(tickrelay_client *client)
{
	uint64_t buffer_us = (uint64_t)client->options.playout_ms * US_PER_MS;
	uint64_t period_us = client->clock.period_us;
	if (!buffer_us || !client->connection.received_all)
		return 0;
	uint64_t even_us = client->last_release_us + period_us + period_us / 256;
	bool after_pause = even_us + max(buffer_us, 4 * period_us) < client->now_us;
	client->last_release_us =
		after_pause ? client->now_us + buffer_us : min(even_us, client->now_us + buffer_us);
	return client->last_release_us;
}

static bool use_record(tickrelay_client *client, const struct record *record)
{
	struct relay_connection *connection = &client->connection;
	const uint8_t *key = record->encrypted ? find_key(connection, record->key_label) : NULL;
	if (record->encrypted && !key && !connection->key_missing)
		client_answer_soon(client);
	connection->key_missing = record->encrypted && !key;
	if (connection->key_missing || record->frame != client->next_frame)
		return false;

	uint8_t *entries = frame_queue_append(client->frames, record->entries);
	if (!entries)
		return false;
	if (key)
		cipher_apply(entries, record->entries.size, key, connection->next_record);
	act_on_entries(client, (struct bytes){entries, record->entries.size});
	assert(client->recovery_log.history.end_record == connection->next_record);
	history_append(&client->recovery_log.history, record->whole);
	if (record->ends_frame) {
		client->fingerprint = fingerprint_of(client->recovery_log.history.digest);
		frame_queue_finish(client->frames,
				   (struct queued_frame){.number = client->next_frame++,
							 .release_us = release_time(client),
							 .fingerprint = client->fingerprint});
	}
	connection->next_record++;
	return true;
}

/* Whether its records from `next_record` on lead from the client's chain to the one in its tag. */
static bool continues_the_chain(const tickrelay_client *client, const struct record_batch *batch,
				struct bytes data)
{
	uint8_t digest[DIGEST_BYTES];
	memcpy(digest, client->recovery_log.history.digest, DIGEST_BYTES);
	struct reader reader = reader_of(data.data, data.size);
	struct record record;
	for (uint32_t number = batch->records.first; record_read(&reader, &record); number++)
		if (number >= client->connection.next_record)
			record_chain(digest, digest, record.whole);
	return !memcmp(digest, batch->digest, DIGEST_BYTES);
}

/* True if none of the records is needed any more. */
static bool use_records(tickrelay_client *client, struct record_batch *batch, struct bytes data)
{
	struct relay_connection *connection = &client->connection;
	if (batch->records.first > connection->next_record)
		return false;
	if (!batch->verified && !continues_the_chain(client, batch, data))
		return true;
	batch->verified = true;

	struct reader reader = reader_of(data.data, data.size);
	struct record record;
	for (uint32_t number = batch->records.first;
	     number <= connection->next_record && record_read(&reader, &record); number++) {
		if (number == connection->next_record && !use_record(client, &record))
			break;
		if (batch->proof && number + 1 == batch->proven_end &&
		    number + 1 == connection->next_record)
			recovery_log_note_proof(&client->recovery_log, &connection->welcome.run,
						batch->proof);
	}
	return batch->records.end <= connection->next_record;
}

void assembly_resume(tickrelay_client *client)
{
	for (struct reorder_slot *slot;
	     (slot = reorder_buffer_first(client->reorder_buffer)) &&
	     use_records(client, &slot->batch, (struct bytes){slot->data, slot->size});)
		reorder_buffer_drop_first(client->reorder_buffer);
}

void assembly_take(tickrelay_client *client, struct record_batch *batch, struct bytes data,
		   bool replayed)
{
	struct relay_connection *connection = &client->connection;
	uint32_t next_before = connection->next_record;
	bool had_gaps = client->reorder_buffer->count, gaps_changed;
	if (use_records(client, batch, data))
		gaps_changed = had_gaps && connection->next_record > next_before;
	else
		gaps_changed = reorder_buffer_add(client->reorder_buffer, connection->next_record,
						  batch, data);
	assembly_resume(client);

	/* The relay paces history, and stops repeating a last frame, by acknowledgements. */
	if (gaps_changed || (!replayed && (!connection->received_all || !client->clock.sealing)))
		client_answer_soon(client);
}

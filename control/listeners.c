/* What follows from each thing that the mirror, the lease, the directory or a peer reports. */
#include "common/log.h"
#include "control/migration/roster_journal.h"
#include "control/node.h"
#include "control/replay/desync.h"
#include "control/replay/history.h"
#include "control/replay/parts.h"
#include "control/replay/recorder.h"

static void on_connected(void *context)
{
	struct node *node = context;
	drain_recall(&node->drain);
}

static void on_synced(void *context)
{
	struct node *node = context;
	directory_rebuild(&node->directory);
}

static void on_room_added(void *context, struct local_room *room, const struct room_report *report,
			  enum room_origin origin)
{
	struct node *node = context;
	takeover_note_arrival(&node->arbiter, room);
	if (origin != ORIGIN_FOUND && room->epoch > 1)
		part_set_aside(node->replays, &room->identity, 0);
	else if (origin != ORIGIN_FOUND)
		events_room_created(&node->events, room);
	recorder_start(node->replays, room, &report->room);
	if (origin == ORIGIN_FOUND) {
		recorder_resume(room->replay.recorder);
		standbys_recall(room, &report->room.standby);
	}
	/* The others are registered by whoever asked for them, or at the end of the sync. */
	if (origin == ORIGIN_RESTORED)
		directory_commit(&node->directory, room, 0);
}

static void on_room_changed(void *context, struct local_room *room, enum room_change change)
{
	struct node *node = context;
	switch (change) {
	case CHANGE_STATE:
		return directory_register(&node->directory, room, NULL, NULL);
	case CHANGE_FREE_SEATS:
		return directory_mark_stale(&node->directory, room);
	case CHANGE_MOVED:
		return migration_note_stopped(&node->source, room);
	case CHANGE_SUSPENDED:
		return recorder_suspend(room->replay.recorder);
	case CHANGE_RESUMED:
		return recorder_resume(room->replay.recorder);
	case CHANGE_CUT_SHORT:
		return events_hurry_closing(&node->events, room);
	case CHANGE_ORPHANED:
		migration_free(room);
		history_fetch_cancel(room);
		return recorder_orphan(room);
	case CHANGE_FORGOTTEN:
		directory_forget(room);
		standbys_remove(&node->standbys, room);
		migration_free(room);
		history_fetch_cancel(room);
		return recorder_stop(room);
	}
}

static void on_room_closing(void *context, struct local_room *room,
			    const struct room_report *report)
{
	struct node *node = context;
	events_room_closing(&node->events, room, report);
}

static void on_room_closed(void *context, struct local_room *room, const struct room_report *report)
{
	struct node *node = context;
	events_room_closed(&node->events, room, report);
}

static void on_event(void *context, struct room_event *event)
{
	struct node *node = context;
	events_pass_on(&node->events, event);
}

static bool take_records(struct node *node, enum ipc_type type, struct reader body)
{
	uint8_t instance[INSTANCE_BYTES];
	read_into(&body, instance, sizeof instance);
	struct local_room *room = rooms_find(&node->mirror.rooms, instance);
	struct recorder *recorder = room ? room->replay.recorder : NULL;
	return !body.failed &&
	       (type == IPC_RECORDS ? recorder_take(recorder, read_rest(&body))
				    : history_take_backfill(recorder, read_rest(&body)));
}

static bool on_message(void *context, const struct ipc_header *header, struct reader body)
{
	struct node *node = context;
	if (header->type == IPC_RECORDS || header->type == IPC_BACKFILL)
		return take_records(node, header->type, body);
	if (header->type == IPC_STATS) {
		http_answer_waiting(node->http);
	} else if (header->type == IPC_READ_HISTORY) {
		struct ipc_history_read read;
		read_into(&body, &read, sizeof read);
		if (!body.failed)
			history_serve(node->replays, rooms_find(&node->mirror.rooms, read.instance),
				      header->core, &read);
	} else if (header->type == IPC_DESYNC_LOG) {
		struct ipc_desync_log log;
		read_into(&body, &log, sizeof log);
		struct local_room *room = rooms_find(&node->mirror.rooms, log.instance);
		if (room)
			desync_store_log(node->replays, room, &log, read_rest(&body));
	} else if (header->type == IPC_TAKEOVER_REQUEST) {
		struct ipc_takeover_request request;
		read_into(&body, &request, sizeof request);
		if (!body.failed)
			takeover_decide(&node->arbiter, header->core, &request);
	} else if (header->type == IPC_EVIDENCE) {
		struct ipc_evidence evidence;
		read_into(&body, &evidence, sizeof evidence);
		if (!body.failed)
			takeover_take_description(&node->arbiter, header->core, &evidence);
	}
	return !body.failed;
}

static void on_redis_connected(void *context)
{
	struct node *node = context;
	struct address local;
	struct error error;
	if (session_local_address(node->lease.redis, &local) &&
	    !history_server_announce(&node->history_server, local, &error))
		log_warning("%s", error.text);
}

static void on_lease_renewed(void *context, const struct heartbeat *heartbeat)
{
	struct node *node = context;
	peers_review(&node->peers, heartbeat->version);
	write_queue_review(&node->write_queue, heartbeat);
	directory_review(&node->directory, heartbeat);
	if (heartbeat->overdue)
		reap_overdue_rooms(&node->reaper);
	if (*heartbeat->dead && lease_trusts_directory(&node->lease))
		reap_node(&node->reaper, heartbeat->dead);
}

static void on_peers_refreshed(void *context)
{
	struct node *node = context;
	gateways_review(node->gateways, &node->peers);
	/* Just after a stall or a flush, live nodes look dead, and would lose all their rooms. */
	if (lease_trusts_directory(&node->lease) && !lease_saw_stall(&node->lease))
		standbys_shed(&node->standbys);
	standbys_protect(&node->standbys);
	directory_send_stale(&node->directory);
}

static void on_standby_changed(void *context, struct local_room *room)
{
	struct node *node = context;
	struct ipc_room_node message = {.node = room->standby.addresses};
	memcpy(message.instance, room->identity.instance, INSTANCE_BYTES);
	dataplane_tell(node->mirror.link, IPC_STANDBY, room->core, BYTES_OF(message));
	directory_mark_stale(&node->directory, room);
}

static void on_lease_lost(void *context)
{
	struct node *node = context;
	consumer_rewind(node->consumer);
}

static void on_gate(void *context, bool takes_requests)
{
	struct node *node = context;
	/* A retry must find its idempotency record. */
	consumer_allow(node->consumer,
		       takes_requests && !node->write_queue.waiting.counts[QUEUE_REPLY]);
}

static json_t *describe_drain(void *context)
{
	struct node *node = context;
	return drain_json(&node->drain);
}

static void on_registered(void *context, struct local_room *room,
			  const struct directory_answer *answer)
{
	struct node *node = context;
	if (answer->result == REGISTRATION_SUPERSEDED)
		migration_yield(&node->source, room, &answer->record);
	else
		history_fetch_begin(&node->history_fetcher, room);
	if (answer->result == REGISTRATION_MIGRATED)
		target_announce(&node->target, room, answer);
	if (answer->journal)
		roster_journal_replay(&node->mirror, room, answer->record.close, answer->journal);
}

static void on_peer_message(void *context, const struct peer_message *message)
{
	struct node *node = context;
	if (message->kind == PEER_HANDOVER)
		target_take_handover(&node->target, message);
	else if (message->kind == PEER_REFUSED)
		source_take_refusal(&node->source, message);
	else if (message->kind == PEER_MOVED)
		source_take_notice(&node->source, message);
	else
		searches_take_message(&node->searches, message);
}

void listeners_attach(struct node *node)
{
	node->mirror.listener =
		(struct mirror_listener){node,           on_connected,    on_synced,
					 on_room_added,  on_room_changed, on_room_closing,
					 on_room_closed, on_event,        on_message};
	node->lease.listener = (struct lease_listener){
		node, on_redis_connected, on_lease_renewed, on_lease_lost, on_gate, describe_drain};
	node->directory.listener = (struct directory_listener){node, on_registered};
	node->replays->history_awaited = history_fetch_expedite;
	node->peers.refreshed = on_peers_refreshed;
	node->peers.context = node;
	node->standbys.changed = on_standby_changed;
	node->standbys.context = node;
	node->rpc.received = on_peer_message;
	node->rpc.context = node;
}

#include "tests/bench/fleet/stand_in/evidence.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <unistd.h>

#include "rooms/lifecycle/room_report.h"
#include "rooms/migration/migration.h"
#include "rooms/migration/restore.h"
#include "rooms/room/engine_state.h"
#include "rooms/room/reports.h"

enum { ROUND_US = 300 * US_PER_MS, BURST_REQUESTS = 32 };

struct saved_room {
	struct ipc_handover handover; /* first, since its instance is the key */
	struct bytes evidence;
	bool decided;
};

static bool write_handover(void *file, struct bytes head, struct bytes tail)
{
	struct ipc_header header;
	memcpy(&header, head.data, sizeof header);
	return header.type == IPC_HANDOVER && fwrite(head.data, 1, head.size, file) == head.size &&
	       fwrite(tail.data, 1, tail.size, file) == tail.size;
}

bool evidence_save(struct engine *engine, const char *path, struct error *error)
{
	FILE *file = fopen(path, "we");
	if (!file)
		return fail(error, "cannot create %s: %s", path, strerror(errno));
	struct engine_host host = engine->host;
	engine->host = (struct engine_host){.context = file, .tell_control = write_handover};
	for (uint32_t i = 0; i < engine->config.max_rooms; i++)
		if (bit_test(engine->free_rooms.taken, i))
			migration_freeze(&engine->rooms[i], 0);
	engine->host = host;
	bool written = !ferror(file);
	return (!fclose(file) && written) ||
	       fail(error, "cannot write %s: %s", path, strerror(errno));
}

static struct bytes map_file(const char *path)
{
	int descriptor = open(path, O_RDONLY | O_CLOEXEC);
	if (descriptor < 0)
		return (struct bytes){0};
	size_t size = (size_t)lseek(descriptor, 0, SEEK_END);
	void *data = mmap(NULL, size, PROT_READ, MAP_PRIVATE, descriptor, 0);
	close(descriptor);
	return data == MAP_FAILED ? (struct bytes){0} : (struct bytes){data, size};
}

static bool read_room(struct reader *file, struct saved_room *room)
{
	struct ipc_header header;
	read_into(file, &header, sizeof header);
	read_into(file, &room->handover, sizeof room->handover);
	room->evidence = read_bytes(file, header.size - sizeof header - sizeof room->handover);
	return !file->failed;
}

static int compare_instances(const void *a, const void *b)
{
	return memcmp(a, b, INSTANCE_BYTES);
}

bool evidence_load(struct evidence_list *list, const char *path, struct error *error)
{
	assert(!list->rooms);
	struct bytes bytes = map_file(path);
	struct reader file = reader_of(bytes.data, bytes.size), counter = file;
	size_t count = 0;
	for (struct saved_room room; read_room(&counter, &room);)
		count++;
	if (!count || !(list->rooms = calloc(count, sizeof *list->rooms)))
		return fail(error, "cannot load any room from %s", path);
	for (size_t i = 0; i < count; i++)
		read_room(&file, &list->rooms[i]);
	qsort(list->rooms, count, sizeof *list->rooms, compare_instances);
	list->count = list->undecided = list->next = count;
	return true;
}

static void request_takeover(struct engine *engine, const struct saved_room *room)
{
	struct ipc_takeover_request request = {.epoch = room->handover.epoch};
	memcpy(request.instance, room->handover.instance, INSTANCE_BYTES);
	struct writer writer = report_begin(engine, IPC_TAKEOVER_REQUEST, 0, BYTES_OF(request));
	report_send(engine, &writer, (struct bytes){0});
}

bool evidence_request_takeovers(struct evidence_list *list, struct engine *engine, uint64_t real_us)
{
	if (list->next == list->count) {
		if (!list->undecided || real_us < list->next_round_us)
			return false;
		list->next = 0;
		list->next_round_us = real_us + ROUND_US;
	}
	for (size_t end = min(list->next + BURST_REQUESTS, list->count); list->next < end;
	     list->next++)
		if (!list->rooms[list->next].decided)
			request_takeover(engine, &list->rooms[list->next]);
	return true;
}

static struct room *restore(struct engine *engine, const struct saved_room *saved, uint32_t epoch)
{
	struct evidence evidence = {
		.instance = saved->handover.instance, .epoch = epoch, .bytes = saved->evidence};
	struct room *room;
	if (room_restore(engine, &evidence, &room))
		return NULL;
	report_room(room, 0);
	return room;
}

struct room *evidence_take_decision(struct evidence_list *list, struct engine *engine,
				    const struct ipc_takeover_decision *decision)
{
	if (!list->undecided)
		return NULL;
	struct saved_room *saved = bsearch(decision->room_node.instance, list->rooms, list->count,
					   sizeof *list->rooms, compare_instances);
	if (!saved || saved->decided)
		return NULL;
	struct room *room = decision->kind == TAKEOVER_ADOPT
				    ? restore(engine, saved, decision->room_node.epoch)
				    : NULL;
	/* Players who are told that their room is gone ask no more. */
	saved->decided = room || decision->kind == TAKEOVER_NO_SUCH_ROOM;
	list->undecided -= saved->decided;
	return room;
}

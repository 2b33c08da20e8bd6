#include "control/rooms/seat_search.h"

#include <stdlib.h>

#include "control/base/memory.h"
#include "control/base/names.h"

/* Each reads every name, so a flood of them would keep control from its rooms. */
enum { SEARCHES_MAX = 4 };

struct seat_search {
	struct mirror *mirror;
	char *wanted;
	seats_found *found;
	void *context;
	json_t *seats;
	unsigned cores_left;
	bool failed;
};

struct core_search {
	struct seat_search *search;
	unsigned core;
};

static void consider(struct seat_search *search, const struct listed_seat *seat, const char *name)
{
	char *folded = name_fold(name);
	const struct local_room *room = folded && strcmp(folded, search->wanted) == 0
						? rooms_find(&search->mirror->rooms, seat->instance)
						: NULL;
	free(folded);
	if (!room || json_array_size(search->seats) == FOUND_SEATS_MAX)
		return;
	json_t *json = json_object();
	put_text(json, "player", name);
	put_text(json, "room", room->identity.name);
	put_text(json, "node", search->mirror->config->node.name);
	put_number(json, "seat", seat->seat);
	put_text(json, "role", role_name(seat->role));
	put_text(json, "state", seat_state_name(seat->state));
	json_array_append_new(search->seats, json);
}

static bool take_seats(struct seat_search *search, struct reader list)
{
	while (reader_left(&list)) {
		struct listed_seat seat;
		char name[UINT8_MAX + 1] = "";
		read_into(&list, &seat, sizeof seat);
		read_into(&list, name, seat.name_size);
		if (list.failed || seat.role >= ROLE_COUNT || seat.state > SEAT_LEFT)
			return false;
		consider(search, &seat, name);
	}
	return true;
}

static void note_core_done(struct seat_search *search)
{
	if (--search->cores_left)
		return;
	search->mirror->search_count--;
	search->found(search->context, search->failed ? NULL : json_incref(search->seats));
	json_decref(search->seats);
	free(search->wanted);
	free(search);
}

static dataplane_answered on_listed;

static void ask_for_seats(struct core_search *each, uint32_t first_room)
{
	dataplane_ask(each->search->mirror->link, IPC_LIST_SEATS, each->core, BYTES_OF(first_room),
		      on_listed, each);
}

static void on_listed(void *context, const struct ipc_answer *answer)
{
	struct core_search *each = context;
	struct seat_search *search = each->search;
	struct reader list = reader_of(answer->body.data, answer->body.size);
	uint32_t next_room = read_u32(&list);
	search->failed |= answer->kind != ANSWER_BYTES || list.failed || !take_seats(search, list);
	if (next_room && !search->failed) {
		ask_for_seats(each, next_room);
		return;
	}
	free(each);
	note_core_done(search);
}

void seats_search(struct mirror *mirror, const char *player, seats_found *found, void *context)
{
	char *wanted =
		mirror->complete && mirror->search_count < SEARCHES_MAX ? name_fold(player) : NULL;
	if (!wanted) {
		found(context, NULL);
		return;
	}
	struct seat_search *search = allocate_zeroed(sizeof *search);
	*search =
		(struct seat_search){mirror, wanted, found, context, json_array(), .cores_left = 1};
	mirror->search_count++;
	for (unsigned core = 0; core < mirror->stats.core_count; core++) {
		struct core_search *each = allocate_zeroed(sizeof *each);
		*each = (struct core_search){search, core};
		search->cores_left++;
		ask_for_seats(each, 0);
	}
	note_core_done(search);
}

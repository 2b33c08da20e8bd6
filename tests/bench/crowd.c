#include "tests/bench/crowd.h"

#include <stdlib.h>

enum { JOINS_PER_S = 20000, SAMPLE_POLL_US = 1000, HISTORY_KB = 32 };

/* A fixed sequence, so that runs differ only by their keys. */
static uint32_t random_below(struct crowd *crowd, uint32_t limit)
{
	crowd->random = crowd->random * 6364136223846793005U + 1442695040888963407U;
	return (uint32_t)((crowd->random >> 32) * limit >> 32);
}

static bool is_lost(struct crowd *crowd)
{
	uint32_t percent = crowd->workload.loss_percent;
	return percent && random_below(crowd, 100) < percent;
}

static struct rig_player *sample_of(struct crowd *crowd, uint32_t player)
{
	uint32_t room = player / crowd->workload.seats, seat = player % crowd->workload.seats;
	if (seat >= SAMPLE_SEATS || room % crowd->rooms_per_sample)
		return NULL;
	return &crowd->samples[room / crowd->rooms_per_sample * SAMPLE_SEATS + seat];
}

static void open_room(struct crowd *crowd, uint32_t first_player, uint32_t frames_max)
{
	static struct ticket tickets[PLAYERS_MAX];
	const struct workload *workload = &crowd->workload;
	struct room_settings settings = room_settings_default();
	settings.tick_hz = workload->tick_hz;
	settings.encrypt = workload->encrypt;
	settings.history_kb = crowd_history_kb(workload);
	settings.input_bytes_per_s = (uint32_t)most(settings.input_bytes_per_s,
						    2 * workload->tick_hz * workload->input_bytes);
	rig_create_room(crowd->rig, 0, &settings, workload->seats, tickets);

	for (uint32_t seat = 0; seat < workload->seats; seat++) {
		uint32_t player = first_player + seat;
		struct rig_player *sample = sample_of(crowd, player);
		if (!sample) {
			puppet_init(&crowd->secrets[player], &tickets[seat]);
			continue;
		}
		*sample = (struct rig_player){
			.host = player,
			.input_bytes = workload->input_bytes,
			.agreed = seat ? sample[-1].agreed : calloc(frames_max, sizeof(uint64_t)),
			.agreed_count = frames_max,
		};
		REQUIRE(sample->agreed);
		rig_player_open(sample, &tickets[seat]);
		crowd->sample_count++;
	}
}

void crowd_open(struct crowd *crowd, struct rig *rig, const struct workload *workload,
		uint32_t frames_max)
{
	uint32_t size = workload->rooms * workload->seats;
	*crowd = (struct crowd){
		.rig = rig,
		.workload = *workload,
		.size = size,
		.puppets = calloc(size, sizeof *crowd->puppets),
		.secrets = calloc(size, sizeof *crowd->secrets),
		.order = calloc(size, sizeof *crowd->order),
		.rooms_per_sample = (uint32_t)divide_up(workload->rooms, SAMPLE_ROOMS_MAX),
		.began_us = rig->now_us,
	};
	REQUIRE(crowd->puppets && crowd->secrets && crowd->order);
	for (uint32_t player = 0; player < size; player++) {
		uint32_t place = random_below(crowd, player + 1);
		crowd->order[player] = crowd->order[place];
		crowd->order[place] = player;
	}
	for (uint32_t player = 0; player < size; player += workload->seats)
		open_room(crowd, player, frames_max);
}

void crowd_close(struct crowd *crowd)
{
	for (uint32_t i = 0; i < crowd->sample_count; i++) {
		tickrelay_free(crowd->samples[i].client);
		if (i % SAMPLE_SEATS == 0)
			free(crowd->samples[i].agreed);
	}
	free(crowd->puppets);
	free(crowd->secrets);
	free(crowd->order);
}

static void put_on_wire(struct crowd *crowd, struct rte_mbuf *frame)
{
	if (is_lost(crowd))
		rte_pktmbuf_free(frame);
	else
		REQUIRE(rte_ring_enqueue(crowd->rig->rx[0], frame) == 0);
}

static void let_samples_speak(struct crowd *crowd, uint64_t arrived)
{
	for (uint32_t i = 0; i < crowd->sample_count && crowd->samples[i].host < arrived; i++)
		for (struct rte_mbuf *frame;
		     (frame = rig_player_transmit(&crowd->samples[i], crowd->rig));)
			put_on_wire(crowd, frame);
}

void crowd_speak(struct crowd *crowd)
{
	uint64_t now_us = crowd->rig->now_us, elapsed_us = now_us - crowd->began_us;
	uint64_t arrived = elapsed_us * JOINS_PER_S / US_PER_S;
	uint64_t turns_due = elapsed_us * crowd->workload.tick_hz * crowd->size / US_PER_S;
	for (; crowd->turns < turns_due; crowd->turns++) {
		uint32_t player = crowd->order[crowd->turns % crowd->size];
		if (player >= arrived || sample_of(crowd, player))
			continue;
		uint8_t datagram[DATAGRAM_BYTES_MAX];
		size_t size = puppet_transmit(&crowd->puppets[player], &crowd->secrets[player],
					      &crowd->workload, datagram, now_us);
		put_on_wire(crowd,
			    rig_frame(crowd->rig, player, 0, (struct bytes){datagram, size}));
	}
	if (now_us >= crowd->samples_due_us) {
		crowd->samples_due_us = now_us + SAMPLE_POLL_US;
		let_samples_speak(crowd, arrived);
	}
}

void crowd_hear(struct crowd *crowd, const struct rte_mbuf *frame)
{
	uint32_t player = rig_host_of(frame);
	REQUIRE(player < crowd->size);
	if (is_lost(crowd))
		return;
	struct flat_frame flat;
	rig_flatten(&flat, frame);
	struct rig_player *sample = sample_of(crowd, player);
	if (sample) {
		rig_player_receive(sample, &flat, crowd->rig->now_us);
		return;
	}
	struct puppet *puppet = &crowd->puppets[player];
	bool waited = !puppet->next_record_soon;
	struct bytes datagram = {flat.bytes + FRAME_HEADERS_BYTES, flat.size - FRAME_HEADERS_BYTES};
	crowd->frames_carried +=
		puppet_receive(puppet, &crowd->secrets[player], datagram, crowd->rig->now_us);
	crowd->frame_datagrams += datagram.data[0] == DATAGRAM_FRAMES;
	crowd->playing += waited && puppet->next_record_soon;
}

uint32_t crowd_history_kb(const struct workload *workload)
{
	uint32_t bytes_per_s = workload->seats * (workload->input_bytes + 5) * workload->tick_hz;
	return (uint32_t)most(HISTORY_KB, 2 * bytes_per_s / 1024);
}

uint64_t crowd_joining_us(const struct workload *workload)
{
	return (uint64_t)workload->rooms * workload->seats * US_PER_S / JOINS_PER_S;
}

bool crowd_is_playing(const struct crowd *crowd)
{
	for (uint32_t i = 0; i < crowd->sample_count; i++)
		if (!crowd->samples[i].frames)
			return false;
	return crowd->playing + crowd->sample_count == crowd->size;
}

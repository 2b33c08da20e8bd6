/* Makes hostile datagrams out of genuine ones, whose sequence numbers and ids get them far. */
#include "tests/fuzz/match/match.h"
#include "tests/sim/random.h"

/* The numbers of a `forge` or `tamper` step. */
enum { SUBJECT = 1, SEAL_MODE, EDIT, OFFSET, VALUES };

enum { SUBJECTS_MAX = 16, VARIANTS_MAX = 12 };

enum seal_mode { SEALED, SEALED_BY_THIRD_PARTY, BOGUS, SEAL_MODE_COUNT };
enum edit { OVERWRITE, ADD, INSERT, END_WITH, EDIT_COUNT };

struct draft {
	size_t size;
	uint8_t data[DATAGRAM_BYTES_MAX];
};

static unsigned subject_of(const struct attack_surface *surface, const struct step *step)
{
	uint32_t number = step->numbers[SUBJECT];
	bool is_listed = number < SUBJECT_END &&
			 memchr(surface->subjects, (int)number, surface->subject_count);
	return is_listed ? number : surface->subjects[number % surface->subject_count];
}

static uint8_t type_with_parts(const struct attack_surface *surface)
{
	return surface->downwards ? DATAGRAM_NOTICE : DATAGRAM_UPLINK;
}

static void write_what_fits(struct writer *writer, struct bytes bytes)
{
	write_bytes(writer, bytes.data, min(bytes.size, writer_left(writer)));
}

static void write_edited(struct writer *out, struct bytes original, const struct step *step)
{
	static const uint8_t ZEROS[DATAGRAM_BYTES_MAX];
	enum edit edit = step->numbers[EDIT] % EDIT_COUNT;
	size_t offset =
		step->numbers[OFFSET] % (edit == END_WITH ? sizeof ZEROS : original.size + 1);
	uint8_t buffer[sizeof step->numbers];
	struct bytes values = step_values(step, VALUES, buffer);

	struct reader rest = reader_of(original.data, original.size);
	struct bytes start = read_bytes(&rest, min(offset, original.size));
	write_what_fits(out, start);
	write_what_fits(out, (struct bytes){ZEROS, offset - start.size});
	if (edit == ADD) {
		uint32_t sum = 0;
		values = (struct bytes){buffer, min(sizeof sum, reader_left(&rest))};
		memcpy(&sum, rest.at, values.size);
		sum += step->numbers[VALUES];
		memcpy(buffer, &sum, sizeof sum);
	}
	write_what_fits(out, values);
	if (edit != INSERT)
		read_bytes(&rest, edit == END_WITH ? reader_left(&rest) : values.size);
	write_what_fits(out, read_rest(&rest));
}

static struct reader parts_of(const uint8_t *data, size_t size)
{
	struct reader parts = reader_of(data, size);
	read_bytes(&parts, PARTS_OFFSET);
	return parts;
}

static void write_edited_part(struct writer *out, struct part part, const struct step *step)
{
	uint8_t buffer[PARTS_BYTES_MAX - 3];
	struct writer body = writer_of(buffer, sizeof buffer);
	write_edited(&body, read_rest(&part.body), step);
	write_part(out, part.kind, buffer, writer_size(&body));
}

/* A part that the datagram lacks is made from nothing. */
static struct draft edited(const struct draft *draft, unsigned subject, const struct step *step)
{
	struct draft result;
	struct writer out = writer_of(result.data, sizeof result.data);
	if (subject < PART) {
		write_edited(&out, (struct bytes){draft->data, draft->size}, step);
	} else {
		struct reader parts = parts_of(draft->data, draft->size), next = parts;
		struct part part;
		bool found = false;
		while (read_part(&next, &part) && !(found = part.kind == subject - PART))
			parts = next;
		write_bytes(&out, draft->data, (size_t)(parts.at - draft->data));
		write_edited_part(
			&out, found ? part : (struct part){subject - PART, reader_of(next.at, 0)},
			step);
		write_what_fits(&out, read_rest(&next));
	}
	result.size = writer_size(&out);
	return result;
}

static struct draft draft_of(const struct packet *packet)
{
	struct draft draft = {.size = packet->size};
	memcpy(draft.data, packet->data, packet->size);
	return draft;
}

static struct packet *counterfeit(struct player *player, unsigned node, struct draft draft,
				  unsigned subject, const struct step *step)
{
	enum seal_mode seal_mode = step->numbers[SEAL_MODE] % SEAL_MODE_COUNT;
	bool by_third_party =
		seal_mode == SEALED_BY_THIRD_PARTY && !player->match->surface->downwards;
	bool bogus = false;
	if (seal_mode != BOGUS)
		draft = edited(&draft, subject, step);
	if (draft.size)
		draft.size = seal_apply(player, node, draft.data, draft.size);
	if (seal_mode == BOGUS) {
		struct draft sealed = draft;
		draft = edited(&sealed, 0, step);
		bogus = draft.size != sealed.size ||
			memcmp(draft.data, sealed.data, draft.size) != 0;
	}
	player->compromised |= !bogus;
	struct packet *packet = packet_new(node, by_third_party ? SPOOFED_ADDRESS : player->address,
					   (struct bytes){draft.data, draft.size});
	packet->bogus = bogus;
	return packet;
}

static bool is_numbered(const struct draft *draft)
{
	return draft->data[0] >= DATAGRAM_UPLINK && draft->data[0] <= DATAGRAM_NOTICE;
}

/* Takes the sender's next packet number, so that this datagram and later ones are all accepted. */
static void renumber(struct player *player, struct draft *draft)
{
	if (!is_numbered(draft))
		return;
	struct room *room = node_room(player->match->owner);
	struct link *link = &player->client->connection.link;
	if (player->match->surface->downwards && room)
		link = &room->seats[player->seat].link;
	link->sent++;
	memcpy(draft->data + offsetof(struct uplink_head, link.packet), &link->sent,
	       sizeof link->sent);
}

void forger_forge(struct player *player, const struct step *step)
{
	struct match *match = player->match;
	unsigned subject = subject_of(match->surface, step);
	uint8_t type = subject < PART ? subject : type_with_parts(match->surface);
	if (!player->client || player->seat == BYSTANDER)
		return;

	const struct packet *sample = player->samples[subject];
	struct draft draft = {subject < PART ? 1 : PARTS_OFFSET, {type}};
	if (sample)
		draft = draft_of(sample);
	else if (subject >= PART && player->samples[type])
		memcpy(draft.data, player->samples[type]->data, PARTS_OFFSET);
	renumber(player, &draft);
	unsigned node = sample ? sample->node : (unsigned)(match->owner - match->nodes);
	match_carry(match, counterfeit(player, node, draft, subject, step),
		    match->surface->downwards);
}

/* Those that the datagram holds and the surface covers. Each gets it as its sample. */
static unsigned note_subjects(struct player *player, unsigned node, const struct draft *draft,
			      uint8_t subjects[SUBJECTS_MAX])
{
	const struct attack_surface *surface = player->match->surface;
	struct reader parts = parts_of(draft->data, draft->size);
	unsigned count = 0;
	if (!memchr(surface->subjects, draft->data[0], surface->subject_count))
		return 0;
	subjects[count++] = draft->data[0];
	for (struct part part; draft->data[0] == type_with_parts(surface) && count < SUBJECTS_MAX &&
			       read_part(&parts, &part);)
		if (PART + part.kind < SUBJECT_END)
			subjects[count++] = PART + part.kind;
	for (unsigned i = 0; i < count; i++) {
		free(player->samples[subjects[i]]);
		player->samples[subjects[i]] =
			packet_new(node, player->address, (struct bytes){draft->data, draft->size});
	}
	return count;
}

/* It spares the packet number, since a wrong one costs the connection. */
static struct packet *garble(struct player *player, unsigned node, const struct draft *draft,
			     const uint8_t *subjects, unsigned count)
{
	uint64_t *random = &player->garble_random;
	struct step step = {.count = (unsigned)random_between(random, VALUES + 1, VALUES + 2)};
	for (unsigned i = EDIT; i < step.count; i++)
		step.numbers[i] = number_pick(random);
	unsigned index = (unsigned)random_between(random, count > 1, count - 1);
	if (!index && is_numbered(draft))
		step.numbers[OFFSET] = (uint32_t)random_between(
			random, offsetof(struct uplink_head, link.highest), draft->size);
	return counterfeit(player, node, *draft, subjects[index], &step);
}

/* Most variants are refused and use no sequence number up, so several go together. */
static struct packet *garble_variously(struct player *player, unsigned node, struct draft draft,
				       const uint8_t *subjects, unsigned count)
{
	for (uint64_t more = random_next(&player->garble_random) % VARIANTS_MAX; more--;) {
		match_carry(player->match, garble(player, node, &draft, subjects, count),
			    player->match->surface->downwards);
		renumber(player, &draft);
	}
	player->garbles_left--;
	return garble(player, node, &draft, subjects, count);
}

struct packet *forger_intercept(struct player *player, struct packet *packet)
{
	if (!player->client || player->seat == BYSTANDER)
		return packet;
	struct draft draft = draft_of(packet);
	draft.size = seal_remove(player, draft.data, draft.size);
	uint8_t subjects[SUBJECTS_MAX];
	unsigned count = note_subjects(player, packet->node, &draft, subjects);
	const struct step *step = player->tampering;
	unsigned wanted = step ? subject_of(player->match->surface, step) : 0;

	struct packet *forgery;
	if (step && memchr(subjects, (int)wanted, count)) {
		player->tampering = NULL;
		forgery = counterfeit(player, packet->node, draft, wanted, step);
	} else if (count && player->garbles_left && random_chance(&player->garble_random, 0.5)) {
		forgery = garble_variously(player, packet->node, draft, subjects, count);
	} else {
		return packet;
	}
	free(packet);
	return forgery;
}

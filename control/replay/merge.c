#include "control/replay/merge.h"

#include <errno.h>
#include <stdlib.h>

#include "control/base/memory.h"
#include "protocol/numbers.h"
#include "protocol/record.h"

/* A segment, and how much of it is used. Only its end is ever cut, so its anchor stays true. */
struct planned_segment {
	FILE *file;
	struct segment_ref ref;
	uint32_t rank; /* its epoch, as far as that is known */
	uint32_t end_record;
};

struct merge_plan {
	struct planned_segment *pieces;
	size_t count, capacity;
	struct replay_block end; /* of kind REPLAY_END if a part has one */
};

static void add_part(struct merge_plan *plan, FILE *file, struct codec *codec)
{
	struct segment_ref ref;
	struct replay_block block;
	size_t first = plan->count;
	off_t offset = ftello(file);
	for (; segment_find(file, offset, &ref); offset = ref.end) {
		if (plan->count == plan->capacity)
			plan->pieces = must(reallocarray(plan->pieces, plan->capacity *= 2,
							 sizeof *plan->pieces));
		plan->pieces[plan->count++] =
			(struct planned_segment){file, ref, ref.epoch, ref.span.next_record};
	}
	if (fseeko(file, offset, SEEK_SET) != 0 ||
	    replay_read_block(file, codec->block, &block) != REPLAY_OK || block.kind != REPLAY_END)
		return;
	plan->end = block;
	/* Where files have no epochs, the end shows which run came last. */
	for (size_t i = first; i < plan->count; i++)
		plan->pieces[i].rank = (uint32_t)max(plan->pieces[i].rank, 1);
}

static int compare_numbers(uint32_t a, uint32_t b)
{
	return (a > b) - (a < b);
}

static int later_run_first(const void *a, const void *b)
{
	return compare_numbers(((const struct planned_segment *)b)->rank,
			       ((const struct planned_segment *)a)->rank);
}

static int earlier_then_longer_first(const void *a, const void *b)
{
	const struct planned_segment *x = a, *y = b;
	return compare_numbers(x->ref.span.first_record, y->ref.span.first_record)
		       ?: compare_numbers(y->end_record, x->end_record);
}

static void cut_dead_branches(struct merge_plan *plan, const struct merge *merge)
{
	uint32_t limit = UINT32_MAX, lowest = UINT32_MAX;
	qsort(plan->pieces, plan->count, sizeof *plan->pieces, later_run_first);
	for (struct planned_segment *piece = plan->pieces; piece < plan->pieces + plan->count;
	     piece++) {
		if (piece > plan->pieces && piece->rank != piece[-1].rank)
			limit = lowest;
		if (piece->rank < merge->epoch)
			limit = (uint32_t)min(limit, merge->first_record);
		piece->end_record = (uint32_t)min(piece->end_record, limit);
		lowest = (uint32_t)min(lowest, piece->ref.span.first_record);
	}
}

static void cut_overlaps(struct merge_plan *plan)
{
	size_t kept = 0;
	qsort(plan->pieces, plan->count, sizeof *plan->pieces, earlier_then_longer_first);
	for (size_t i = 0; i < plan->count; i++) {
		struct planned_segment piece = plan->pieces[i];
		uint32_t first = piece.ref.span.first_record;
		uint32_t *previous_end = kept ? &plan->pieces[kept - 1].end_record : NULL;
		if (piece.end_record <= first || (kept && piece.end_record <= *previous_end))
			continue;
		if (kept)
			*previous_end = (uint32_t)min(*previous_end, first);
		plan->pieces[kept++] = piece;
	}
	plan->count = kept;
}

static bool leads_to(const struct merge *merge, const struct planned_segment *piece,
		     const struct planned_segment *next)
{
	struct codec *codec = merge->codec;
	struct writer restored = writer_of(codec->output, sizeof codec->output);
	struct segment segment;
	uint8_t digest[DIGEST_BYTES];
	if (!segment_load(piece->file, &piece->ref, codec, &segment) ||
	    !segment_unpack(&segment, codec, piece->end_record))
		return true; /* it is left out anyway */
	memcpy(digest, segment.chain.anchor, DIGEST_BYTES);
	segment_restore(&segment, merge->secret, &restored);
	struct reader reader = reader_of(restored.start, writer_size(&restored));
	for (struct record record; record_read(&reader, &record);)
		record_chain(digest, digest, record.whole);
	return !segment_load(next->file, &next->ref, codec, &segment) ||
	       !memcmp(digest, segment.chain.anchor, DIGEST_BYTES);
}

/* After a split brain, a run can have left the true log before the next one took it up. */
static void drop_foreign_runs(struct merge_plan *plan, const struct merge *merge)
{
	for (size_t next = plan->count; next-- > 1;) {
		const struct planned_segment *piece = &plan->pieces[next - 1];
		uint32_t rank = piece->rank;
		if (rank == piece[1].rank || piece->end_record != piece[1].ref.span.first_record ||
		    !piece[1].end_record || leads_to(merge, piece, piece + 1))
			continue;
		for (size_t i = next; i-- && plan->pieces[i].rank == rank;)
			plan->pieces[i].end_record = 0;
	}
}

static bool encode_piece(const struct planned_segment *piece, struct codec *codec,
			 struct writer *writer, struct replay_block *block)
{
	struct segment segment;
	if (!piece->end_record || !segment_load(piece->file, &piece->ref, codec, &segment))
		return false;
	*block = segment.block;
	if (segment.chain.epoch)
		replay_write_chain(writer, &segment.chain);
	if (piece->end_record == block->span.next_record) {
		write_bytes(writer, block->whole.data, block->whole.size);
		return true;
	}
	if (!segment_unpack(&segment, codec, piece->end_record))
		return false;
	block->span = replay_write_records(writer, codec->compressor, block->span.first_record,
					   segment.records);
	return !writer->failed;
}

static bool put_out(FILE *output, struct writer *writer)
{
	size_t size = writer_size(writer);
	return fwrite(writer->start, 1, size, output) == size;
}

static bool write_plan(const struct merge_plan *plan, struct codec *codec,
		       const struct replay_header *header, FILE *output,
		       struct replay_progress *progress)
{
	const struct writer empty = writer_of(codec->output, sizeof codec->output);
	struct writer writer = empty;
	replay_write_header(&writer, header);
	if (!put_out(output, &writer))
		return false;
	for (size_t i = 0; i < plan->count; i++) {
		struct replay_block block;
		writer = empty;
		if (!encode_piece(&plan->pieces[i], codec, &writer, &block))
			continue;
		if (!put_out(output, &writer))
			return false;
		replay_progress_add(progress, &block);
	}
	writer = empty;
	if (plan->end.kind == REPLAY_END) {
		replay_write_end(&writer, &plan->end.end);
		replay_progress_add(progress, &plan->end);
	}
	return put_out(output, &writer) && fflush(output) == 0;
}

int merge_write(const struct merge *merge, const struct replay_header *header, FILE *output,
		struct replay_progress *progress)
{
	struct merge_plan plan = {allocate_zeroed(sizeof *plan.pieces), .capacity = 1};
	for (unsigned i = 0; i < merge->part_count; i++)
		add_part(&plan, merge->parts[i], merge->codec);
	cut_dead_branches(&plan, merge);
	cut_overlaps(&plan);
	if (merge->secret)
		drop_foreign_runs(&plan, merge);
	int error = write_plan(&plan, merge->codec, header, output, progress) ? 0 : errno;
	free(plan.pieces);
	return error;
}

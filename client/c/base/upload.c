#include "client/c/base/upload.h"

#include <assert.h>
#include <stdlib.h>

/* Uplinks are thin, and this one also carries the player's inputs. */
enum { UPLOAD_KBPS = 8000 };

bool upload_hold(struct upload *upload, uint32_t frame, struct bytes data)
{
	uint8_t *copy = malloc(data.size + 1);
	if (!copy)
		return false;
	if (data.size)
		memcpy(copy, data.data, data.size);
	upload_drop(upload);
	upload->data = copy;
	upload->size = data.size;
	upload->frame = frame;
	return true;
}

void upload_drop(struct upload *upload)
{
	free(upload->data);
	*upload = (struct upload){.stream = upload->stream};
}

void upload_start(struct upload *upload, const struct link *link)
{
	assert(upload->data);
	upload->active = true;
	upload->next_piece = 0;
	upload->receipt.gap_count = 0;
	upload->pacer = pacer_start(link);
}

void upload_note_receipt(struct upload *upload, const struct link *link,
			 const struct receipt *receipt)
{
	if (!upload->active || receipt->stream != upload->stream || receipt->frame != upload->frame)
		return;
	upload->active = receipt->next < piece_count(upload->size);
	upload->receipt = *receipt;
	upload->next_piece = (uint32_t)max(upload->next_piece, receipt->next);
	pacer_adapt(&upload->pacer, link);
}

uint64_t upload_deadline(const struct upload *upload, const struct link *link)
{
	if (!upload->active)
		return NEVER;
	return upload->next_piece < piece_count(upload->size)
		       ? pacer_send_time(&upload->pacer, link)
		       : pacer_stall_time(&upload->pacer, link);
}

bool upload_write(struct upload *upload, const struct link *link, struct writer *parts,
		  uint64_t now_us)
{
	assert(!writer_size(parts));
	struct range gap;
	uint32_t index;
	if (!upload->active)
		return false;
	if (pacer_next_resend(&upload->pacer, link, &upload->receipt, upload->next_piece, now_us,
			      &gap)) {
		index = gap.first;
		pacer_note_resent(&upload->pacer, (struct range){index, index + 1});
	} else if (now_us >= upload_deadline(upload, link)) {
		index = (uint32_t)min(upload->next_piece, piece_count(upload->size) - 1);
		upload->next_piece = index + 1;
	} else {
		return false;
	}
	piece_write(parts, upload->stream, upload->frame,
		    (struct bytes){upload->data, upload->size}, index);
	pacer_note_sent(&upload->pacer, writer_size(parts), UPLOAD_KBPS, now_us);
	return true;
}

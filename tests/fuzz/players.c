/* The engine against players who have a connection and its keys. */
#include "tests/fuzz/match/match.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	static const uint8_t SUBJECTS[] = {
		DATAGRAM_UPLINK,        PART + PART_INPUTS,
		PART + PART_REPORTS,    PART + PART_PATH,
		PART + PART_KEY_WANTED, PART + PART_RECEIPT,
		PART + PART_PIECE,      PART + PART_CHECKPOINT_HELD,
		PART + PART_STATE_HELD, PART + PART_MAIL,
		PART + PART_LEAD,       PART + PART_ROSTER_WANTED,
	};
	match_play(&(struct attack_surface){.downwards = false, sizeof SUBJECTS, SUBJECTS},
		   (struct bytes){data, size});
	return 0;
}

/* The C client against a hostile relay, and against third parties who lack its keys. */
#include "tests/fuzz/match/match.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	static const uint8_t SUBJECTS[] = {
		DATAGRAM_CHALLENGE,  DATAGRAM_WELCOME,     DATAGRAM_REFUSAL,
		DATAGRAM_FRAMES,     DATAGRAM_NOTICE,      DATAGRAM_PROBE,
		DATAGRAM_REDIRECT,   DATAGRAM_SUMMONS,     PART + PART_RECEIPT,
		PART + PART_PIECE,   PART + PART_KEY,      PART + PART_WAITING,
		PART + PART_CLOSE,   PART + PART_MOVE,     PART + PART_HISTORY_WANTED,
		PART + PART_SCHEMA,  PART + PART_STATE,    PART + PART_MAIL,
		PART + PART_PREVIEW, PART + PART_PRESENCE, PART + PART_ROSTER,
	};
	match_play(&(struct attack_surface){.downwards = true, sizeof SUBJECTS, SUBJECTS},
		   (struct bytes){data, size});
	return 0;
}

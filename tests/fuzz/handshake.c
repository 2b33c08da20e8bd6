/* The engine before a connection exists: joins, cookies, pings, and evidence for a failover. */
#include "tests/fuzz/match/match.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	static const uint8_t SUBJECTS[] = {
		DATAGRAM_JOIN,
		DATAGRAM_EVIDENCE,
		DATAGRAM_PING,
	};
	match_play(&(struct attack_surface){.downwards = false, sizeof SUBJECTS, SUBJECTS},
		   (struct bytes){data, size});
	return 0;
}

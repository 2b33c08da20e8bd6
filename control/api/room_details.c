#include "control/api/room_details.h"

#include "control/api/fields.h"
#include "control/replay/history.h"

json_t *room_details_json(const struct mirror *mirror, const struct ipc_answer *described)
{
	const struct room_report *report = described->report;
	const struct ipc_room *message = &report->room;
	const struct local_room *known = described->room;
	const struct recorder *recorder = known ? known->replay.recorder : NULL;
	struct local_room reported = room_of_report(report);
	if (known)
		reported.standby = known->standby;
	json_t *json = room_summary_json(mirror, &reported);

	unsigned connected = 0;
	for (unsigned i = 0; i < message->seat_count; i++)
		connected += report->seats[i].seat.state == SEAT_CONNECTED;
	put_number(json, "players", connected);
	put_number(json, "free_seats", message->free_seats);
	put_text(json, "key", *message->identity.key ? message->identity.key : NULL);
	put(json, "metadata",
	    report->metadata.size ? opaque_to_json(report->metadata) : json_null());
	put_number(json, "frames", message->frames);
	put_number(json, "oldest_frame", history_oldest_frame(recorder, message));
	put(json, "snapshot_frame",
	    message->snapshot_size ? json_integer(message->snapshot_frame) : json_null());
	put(json, "held_ms", message->holding ? json_integer(message->held_ms) : json_null());
	put_number(json, "desyncs", message->desyncs);
	put(json, "replay", recorder_json(recorder));
	put(json, "settings", settings_json(&message->settings));
	put(json, "seats", report_seats_json(report));
	return json;
}

#include "control/rooms/report_json.h"

#include "protocol/link.h"

json_t *room_summary_json(const struct mirror *mirror, const struct local_room *room)
{
	json_t *json = json_object();
	put_text(json, "room", room->identity.name);
	put_text(json, "node", mirror->config->node.name);
	put(json, "instance", hex_to_json((struct bytes){room->identity.instance, INSTANCE_BYTES}));
	put_text(json, "mode", room_mode_name(room->mode));
	put_text(json, "state", room_state_name(room->state));
	put_number(json, "tick_hz", room->tick_hz);
	put_number(json, "queue", room->core);
	put_number(json, "epoch", room->epoch);
	put_text(json, "standby", *room->standby.name ? room->standby.name : NULL);
	put_number(json, "created_unix_ms", room->identity.created_unix_ms);
	return json;
}

static double loss(uint32_t lost, uint32_t packets)
{
	return packets ? (double)lost / packets : 0;
}

static json_t *quality_json(const struct seat_quality *quality)
{
	json_t *json = json_object();
	put_fraction(json, "loss_up", loss(quality->lost_up, quality->packets_up));
	put_fraction(json, "loss_down", loss(quality->lost_down, quality->packets_down));
	put_fraction(json, "rtt_ms", (double)quality->rtt_us / US_PER_MS);
	put_fraction(json, "jitter_ms", (double)quality->jitter_us / US_PER_MS);
	put_number(json, "stalls", quality->stalls);
	put_number(json, "reconnects", quality->reconnects);
	put_number(json, "roams", quality->roams);
	put_number(json, "packets_up", quality->packets_up);
	put_number(json, "packets_down", quality->packets_down);
	return json;
}

static void put_recent_loss(json_t *json, const char *key, const struct seat_report *seat,
			    uint16_t share)
{
	if (seat->state == SEAT_CONNECTED)
		put_fraction(json, key, loss(share, LOSS_ONE));
	else
		put(json, key, json_null());
}

static json_t *seat_json(const struct seat_report *seat)
{
	json_t *json = json_object();
	put_number(json, "seat", seat->seat);
	put_text(json, "player", seat->name);
	put_text(json, "role", role_name(seat->role));
	put_text(json, "state", seat_state_name(seat->state));
	if (seat->state == SEAT_LEFT)
		put_text(json, "reason", reason_name(seat->reason));
	put(json, "ever_joined", json_boolean(seat->ever_joined));
	put(json, "awaited", json_boolean(seat->awaited));
	put(json, "desynced", json_boolean(seat->desynced));
	json_t *quality = quality_json(&seat->quality);
	put_recent_loss(quality, "recent_loss_up", seat, seat->recent_loss_up);
	put_recent_loss(quality, "recent_loss_down", seat, seat->recent_loss_down);
	put(json, "quality", quality);
	return json;
}

json_t *report_seats_json(const struct room_report *report)
{
	json_t *seats = json_array();
	for (unsigned i = 0; i < report->room.seat_count; i++)
		json_array_append_new(seats, seat_json(&report->seats[i].seat));
	return seats;
}

json_t *report_never_joined_json(const struct room_report *report)
{
	json_t *names = json_array();
	for (unsigned i = 0; i < report->room.seat_count; i++)
		if (!report->seats[i].seat.ever_joined)
			json_array_append_new(names, json_string(report->seats[i].seat.name));
	return names;
}

#include "protocol/reasons.h"

#include "protocol/ipc.h"
#include "protocol/state.h"

#define AS_NAME(symbol, name) name,
#define NAME_FUNCTION(function, parameter, TABLE) \
	const char *function(unsigned parameter) \
	{ \
		static const char *const names[] = {TABLE(AS_NAME)}; \
		return (parameter) < sizeof names / sizeof *names ? names[parameter] : "unknown"; \
	}

NAME_FUNCTION(role_name, role, ROLES)
NAME_FUNCTION(reason_name, reason, REASONS)
NAME_FUNCTION(seat_state_name, state, SEAT_STATES)
NAME_FUNCTION(room_state_name, state, ROOM_STATES)
NAME_FUNCTION(fault_name, fault, FAULTS)
NAME_FUNCTION(event_kind_name, kind, EVENT_KINDS)

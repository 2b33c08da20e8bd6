/*
 * The simulator: the real engine and real clients, joined by simulated links, on a simulated clock.
 * The world also plays control, and keeps each room's log as the replay stream tells it.
 */
#pragma once

#include "client/c/include/tickrelay.h"
#include "protocol/entry.h"
#include "protocol/ipc.h"
#include "protocol/schema.h"
#include "protocol/ticket.h"
#include "rooms/engine.h"
#include "tests/sim/network.h"
#include "tests/sim/random.h"

enum {
	WORLD_SEATS_MAX = 2 * STATE_PLAYERS_MAX,
	WORLD_PLAYERS_MAX = STATE_PLAYERS_MAX + 256,
	WORLD_ROOMS_MAX = 4,
	WORLD_NODES_MAX = 4,
	WORLD_EVENTS_MAX = 4096,
};

#define MS(count) ((uint64_t)(count)*US_PER_MS)
#define SECONDS(count) ((uint64_t)(count)*US_PER_S)

/* Stops the run, with its seed, unless the condition holds. */
#define CHECK(world, condition) \
	((condition) ? (void)0 : world_fail(world, __FILE__, __LINE__, #condition))

#define PICK(world, ...) \
	((const uint32_t[]){ \
		__VA_ARGS__}[random_next(&(world)->random) % \
			     (sizeof((const uint32_t[]){__VA_ARGS__}) / sizeof(uint32_t))])

struct logged_frame {
	uint64_t sealed_us;
	uint64_t digest; /* of its entries, as the first to see them saw them; 0 if nobody has */
	uint64_t state;  /* of a session's game after it, likewise */
};

enum { SESSION_INPUT_BYTES = 20 };

/* What a session must make of the log, worked out with no prediction. */
struct plain_game {
	uint64_t state, entries_digest;
	uint8_t inputs[ACTORS_MAX][SESSION_INPUT_BYTES];
};

struct room_event {
	struct ipc_event message;
	uint16_t seats[ACTORS_MAX]; /* the first ones, if it names more */
	char text[RESULT_BYTES_MAX + 1];
};

struct match {
	struct world *world;
	struct node *owner;
	bool may_fork; /* so frames are compared, and the replay stream is read, only at the end */
	struct ipc_room description; /* the latest */
	struct seat_report seats[WORLD_SEATS_MAX];
	char results[WORLD_SEATS_MAX][RESULT_BYTES_MAX + 1];
	bool closed;
	uint16_t seat_metadata_bytes; /* for seats that are added */

	struct logged_frame *frames;
	size_t frame_capacity;
	uint32_t frames_sealed;
	uint32_t next_record;
	uint64_t replayed_digest;
	uint64_t replayed_state; /* as a game that played the replay would have it */
	bool has_sessions;       /* all its players run one */
	struct plain_game plain_game;
	uint64_t log_bytes;
	unsigned entry_counts[ENTRY_KIND_END];
	uint16_t next_sequence[WORLD_SEATS_MAX];
	bool has_sequence[WORLD_SEATS_MAX], present[WORLD_SEATS_MAX];

	unsigned event_count;
	struct room_event events[WORLD_EVENTS_MAX];
	size_t desync_log_bytes[ACTORS_MAX];
};

/* One client object's inputs. A restarted app begins another. */
struct session {
	uint32_t sent;
	uint32_t acknowledged; /* at least */
	uint32_t logged, dropped;
	bool restarted;
	/* Restarted, then forked: the branches may number its inputs differently, which is not
	 * promised. */
	bool unaccountable;
	uint64_t delay_us; /* from sending to sealing, summed over those logged */
};

struct behaviour {
	unsigned inputs_per_tick, input_bytes; /* none, or at least 16 bytes each */
	unsigned input_lead;                   /* if not 0, addresses inputs this far ahead */
	size_t snapshot_bytes, log_bytes;
	bool reports_hashes, reloads_when_odd;
	bool takes_ticks;
	uint32_t pump_interval_us; /* 0: pumps whenever the client asks */
	int drift_ppm;
	bool stamps_arrivals; /* as a socket does where the system helps */
	uint32_t playout_ms;
	uint32_t load_us; /* if not 0, it says that it is ready so long after it starts */
	/* In a match with sessions. */
	uint32_t input_delay, max_prediction;
	uint32_t input_hold_frames; /* for which an input stays the same, at most */
};

struct player {
	struct match *match;
	uint16_t seat;
	char ticket[TICKET_TEXT_BYTES_MAX];
	struct behaviour behaviour;
	struct path up, down;
	struct address address;
	tickrelay_client *client;
	struct session *session;
	struct session_game *session_game; /* in a match with sessions */
	uint64_t clock_offset_us, pumped_us, ready_at_us;
	uint64_t wake_us, input_at_us, asleep_until_us;

	uint64_t cut_until_us[WORLD_NODES_MAX];
	void (*tamper)(struct player *player); /* called before it transmits */

	uint64_t state, fingerprint;
	uint32_t next_frame;
	uint32_t corrupt_at_frame; /* 0: never */
	bool corrupted, ignores_events, saw_end, closed;
	bool evicted; /* by a random fault: kicked, replaced or told to leave */
	tickrelay_reason reason;
	unsigned snapshots_loaded, times_forked, times_full, times_waiting;
	uint8_t last_waited_for;
	uint64_t last_frame_us, longest_stall_us;
	/* Called for each frame before it is simulated. */
	void (*observe)(struct player *player, tickrelay_frame frame);
	void *observations;
	/* Called for every event, before the player itself deals with it. */
	void (*on_event)(struct player *player, const tickrelay_event *event);
	/* Called at each pump, between receiving and sending, so at least once a tick. */
	void (*act)(struct player *player);
	void *game; /* for those two */
};

struct node {
	struct world *world;
	unsigned index;
	struct engine *engine; /* NULL while it is down */
	uint64_t boot_id;
	int outputs_left; /* if not negative, it crashes after this many datagrams and messages */
	uint32_t filled_slots; /* a bit for each of its engine's rooms that node_fill() took */
};

struct world {
	uint64_t seed, random;
	uint64_t now_us;
	uint32_t grain_us;                  /* things happen only at multiples of this */
	uint32_t max_seats, history_mb;     /* of each node that boots */
	struct node nodes[WORLD_NODES_MAX]; /* only the first is up at the start */
	struct fleet *fleet;                /* plays every node's control, if there are several */
	struct disk *disk;
	struct core_counters counters; /* of all nodes together */
	struct fleet_keys keys;
	unsigned chunks_out;
	double chunk_shortage; /* the chance that none is free */
	bool control_away, disk_is_full;
	size_t control_backlog;    /* as the engine is told it */
	uint64_t starved_until_us; /* the relay gets no CPU, and its packets wait */
	enum engine_error last_error;
	/* Called for each datagram from the relay, before the link has its way with it. */
	void (*tap)(struct world *world, const struct address *to, struct bytes datagram);
	void *tapped;
	const struct node *sender; /* of the datagram that is being tapped */
	uint64_t datagrams_sent;
	uint64_t largest_turn; /* the most that a node has sent in one turn of its poll loop */

	unsigned match_count, player_count, session_count;
	struct match *matches[WORLD_ROOMS_MAX];
	struct player *players[WORLD_PLAYERS_MAX];
	struct session sessions[4 * WORLD_PLAYERS_MAX];
};

/* world.c */
struct world *world_new(uint64_t seed);

/* Before any match: makes room for STATE_PLAYERS_MAX, and coarsens time so that they run fast. */
void world_enlarge(struct world *world);
void world_free(struct world *world);
void world_run(struct world *world, uint64_t duration_us);
struct player *world_player_at(struct world *world, const struct address *address);
void node_boot(struct node *node);
void node_crash(struct node *node);

/* Takes the space that the node has left, as other matches would; and gives it back. */
void node_fill(struct node *node);
void node_unfill(struct node *node);
bool node_has_space(const struct node *node);

/* Counting round, so that the first node follows the last. */
struct node *node_after(const struct node *node, unsigned steps);
struct node_addresses node_addresses_of(const struct node *node);
void node_inject(struct node *node, struct address from, struct bytes datagram);
void world_inject(struct world *world, struct address from, struct bytes datagram);
_Noreturn void world_fail(const struct world *world, const char *file, int line, const char *what);

#define RUN_UNTIL(world, condition, limit_us) \
	do { \
		uint64_t end_us_ = (world)->now_us + (limit_us); \
		while (!(condition) && (world)->now_us < end_us_) \
			world_run(world, MS(5)); \
		CHECK(world, condition); \
	} while (0)

/* control.c. Seats are named "p0", "p1" and so on. NULL or an error if the engine refuses. */
struct match *match_create(struct world *world, const struct room_settings *settings,
			   unsigned players, size_t metadata_bytes);

/* Sets the mode itself. Its players send no inputs and no hashes, whatever their behaviour. */
struct match *match_create_state(struct world *world, const struct room_settings *settings,
				 const struct schema *schema, unsigned players);
enum engine_error match_command(struct match *match, enum ipc_type type, uint16_t seat);
uint16_t match_add_seat(struct match *match, const char *name, enum role role, uint16_t replaces);
void match_write_ticket(struct match *match, uint16_t seat, char text[TICKET_TEXT_BYTES_MAX]);
const struct room_event *match_find_event(const struct match *match, enum event_kind kind,
					  unsigned skip);
bool control_receive(struct node *node, struct bytes message);
struct writer control_begin(enum ipc_type type);
enum engine_error control_send(struct node *node, struct writer *message);

/* The engine's own state of the room on its owner, or NULL. */
struct room *match_room(const struct match *match);

/* Comes back after being away, as the real one does. */
void control_return(struct world *world);

/* log_check.c */
void log_check_note_seals(struct match *match);
void log_check_note_records(struct match *match, uint32_t first_record, struct bytes records);

/* Fails unless everyone else who has seen this frame saw the same. */
void log_check_frame(struct match *match, uint32_t frame, uint64_t digest);
void log_check_state(struct match *match, uint32_t frame, uint64_t state);
uint64_t digest_more(uint64_t digest, const void *data, size_t size);

/* What every input starts with. */
struct input_head {
	uint16_t session;
	uint16_t for_frame; /* the low bits, plus one; 0 if it names none */
	uint32_t count;
	uint64_t sent_us;
};

/* player.c */
extern const struct behaviour REFERENCE_BEHAVIOUR;
extern const struct behaviour IDLE_BEHAVIOUR; /* sends no inputs */
struct player *player_add(struct match *match, uint16_t seat, const struct behaviour *behaviour,
			  const struct impairment *link);

/* As an app that was killed: a new client, with or without the state that it had. */
void player_restart(struct player *player, bool keeps_state);
void player_change_address(struct player *player);
void player_cut_off(struct player *player, uint64_t duration_us);
void player_stop_inputs(struct player *player);
void player_leave(struct player *player);
tickrelay_info player_info(const struct player *player);
uint64_t player_clock(const struct player *player);
uint64_t player_deadline(const struct player *player);
void player_pump(struct player *player);
void player_free(struct player *player);

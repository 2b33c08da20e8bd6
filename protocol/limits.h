/* Every size, count and timer that both ends of a format must know. */
#pragma once

enum {
	PROTOCOL_VERSION = 1,
	/* BLAKE2b for keys and digests, SipHash-2-4 for tags, ChaCha20 for secrecy. */
	CRYPTO_SUITE = 1,
};

enum {
	KEY_BYTES = 32,
	TAG_KEY_BYTES = 16,
	TAG_BYTES = 8,
	DIGEST_BYTES = 16,
	NONCE_BYTES = 16,
	INSTANCE_BYTES = 16,
	SEED_BYTES = 16,
	FLEET_KEYS_MAX = 8,
};

enum {
	/* UDP payload that crosses any IPv6 path, and most tunnels, unfragmented. */
	DATAGRAM_BYTES_MAX = 1200,
	FRAMES_HEAD_BYTES = 56,
	RECORD_BYTES_MAX = DATAGRAM_BYTES_MAX - FRAMES_HEAD_BYTES,
	FRAME_BYTES_MAX = 512 * 1024,
	INPUT_BYTES_MAX = 1024,
	INPUT_LEAD_FRAMES_MAX = 1024,
	NAME_BYTES_MAX = 64,
	METADATA_BYTES_MAX = 1024,
	RESULT_BYTES_MAX = 256,
	PIECE_BYTES = 1024,
	SNAPSHOT_BYTES_MAX = 4 * 1024 * 1024,
	/* A snapshot travels with a description of the room's seats before it. */
	PIECES_MAX = SNAPSHOT_BYTES_MAX / PIECE_BYTES + 256,
	DESYNC_LOG_BYTES_MAX = 256 * 1024,
	/* Only a room's first few desyncs collect logs, which bounds what players put on disk. */
	DESYNCS_WITH_LOGS_MAX = 4,
};

enum {
	PLAYERS_MAX = 128,
	/* Actors are the seats that send inputs: players and authorities. */
	ACTORS_MAX = 136,
	/* Previews cost the square of this. */
	PREVIEW_PLAYERS_MAX = 16,
	PREVIEW_ACTORS_MAX = PREVIEW_PLAYERS_MAX + ACTORS_MAX - PLAYERS_MAX,
	/* A player sends a copy to each of the others. */
	DIRECT_PLAYERS_MAX = 8,
	DIRECT_ACTORS_MAX = DIRECT_PLAYERS_MAX + ACTORS_MAX - PLAYERS_MAX,
	LOCKSTEP_SEATS_MAX = 1024,
	/* In a room of any mode, with its spectators. */
	SEATS_MAX = 4096,
	CONNECTIONS_MAX = 1 << 24,
	CORES_MAX = 64,
};

enum {
	STATE_PLAYERS_MAX = 2048,
	STATE_ACTORS_MAX = STATE_PLAYERS_MAX + ACTORS_MAX - PLAYERS_MAX,
	/* All names and metadata, and up to 21 bytes a seat, so that they fit one frame. */
	ROSTER_BYTES_MAX = 448 * 1024,
	ENTITIES_MAX = 16384,
	PROPERTIES_MAX = 32,
	KINDS_MAX = 16,
	PROPERTY_NAME_BYTES_MAX = 24,
	/* All of an entity's values, so that it fits one input and one datagram. */
	ENTITY_BYTES_MAX = 1000,
	GRID_SIDE_MAX = 255,
	WALL_CELLS_MAX = 128 * 1024,
	/* A seat that sees more entities than this takes scratch memory to track them. */
	INTEREST_RESERVED = 256,
	MESSAGE_DATA_BYTES_MAX = 64 * 1024,
};

enum {
	TICKET_ADDRESSES_MAX = 4,
	TICKET_GATEWAYS_MAX = 2,
	GATEWAY_URL_BYTES_MAX = 255,
	GATEWAY_ADDRESSES_MAX = 2,
	CERTIFICATE_HASHES = 2,
	CERTIFICATE_HASH_BYTES = 32,
	TICKET_TEXT_BYTES_MAX = 1536,
};

enum {
	US_PER_MS = 1000,
	US_PER_S = 1000000,
	HEARTBEAT_US = 250 * US_PER_MS,
	/* The wait between JOINs: at first, and at most once the relay has answered. */
	JOIN_RETRY_US = 100 * US_PER_MS,
	JOIN_INTERVAL_US_MAX = 500 * US_PER_MS,
	COOKIE_LIFE_US = 10 * US_PER_S,
	/* State hashes are kept this long for slower seats to be compared with. */
	HASH_WINDOW_S = 4,
	/* A client that hears nothing for this long and three ticks joins again. */
	RECONNECT_AFTER_US = 2 * US_PER_S,
};

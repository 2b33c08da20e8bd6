# Only these two files are built for AVX2, and hash_batch.c calls them if the processor has it.
vector_hashes = []
if host_machine.cpu_family() == 'x86_64'
  vector_hashes = static_library('vector_hashes',
                                 files('base/blake2b_avx2.c', 'base/siphash_avx2.c'),
                                 c_args: '-mavx2', dependencies: protocol)
endif

rooms_sources = files(
  'commands.c',
  'engine.c',
  'location.c',
  'base/byte_queue.c',
  'base/extents.c',
  'base/hash_batch.c',
  'base/timer_wheel.c',
  'failover/backfill.c',
  'failover/checkpoints.c',
  'failover/evictions.c',
  'failover/keepers.c',
  'lifecycle/create.c',
  'lifecycle/lifecycle.c',
  'lifecycle/room_report.c',
  'lifecycle/seating.c',
  'lifecycle/seats.c',
  'lockstep/delay_line.c',
  'lockstep/desyncs.c',
  'lockstep/hold.c',
  'lockstep/input_queue.c',
  'lockstep/snapshots.c',
  'lockstep/vote.c',
  'log/log.c',
  'messages/audience.c',
  'messages/checkpoint.c',
  'messages/delivery.c',
  'messages/flow_control.c',
  'messages/heap.c',
  'messages/messages.c',
  'messages/queues.c',
  'messages/receive.c',
  'messages/recovery.c',
  'migration/migration.c',
  'migration/pending_joins.c',
  'migration/restore.c',
  'migration/takeover.c',
  'room/engine_state.c',
  'room/frame_writer.c',
  'room/history_window.c',
  'room/join_request.c',
  'room/record_keys.c',
  'room/replay_stream.c',
  'room/reports.c',
  'room/results.c',
  'room/room.c',
  'room/roster.c',
  'room/seat.c',
  'room/tx.c',
  'rx/admission.c',
  'rx/inputs.c',
  'rx/receive.c',
  'rx/roaming.c',
  'rx/uplink.c',
  'state/checkpoint.c',
  'state/edits.c',
  'state/entities.c',
  'state/guards.c',
  'state/host.c',
  'state/interest.c',
  'state/memory.c',
  'state/nearby.c',
  'state/roster_snapshot.c',
  'state/send_order.c',
  'state/state_room.c',
  'state/updates.c',
  'tick/advance.c',
  'tick/catch_up.c',
  'tick/fan_out.c',
  'tick/housekeeping.c',
  'tick/seal.c',
)

rooms_library = static_library('rooms', rooms_sources, link_with: vector_hashes,
                               dependencies: [protocol, cc.find_library('m')])
rooms = declare_dependency(link_with: rooms_library, dependencies: protocol)

# With assert_slow() on, for the simulator and the fuzzers' corpora.
if get_option('fuzz') or get_option('b_sanitize') != 'none'
  checked_rooms = rooms
else
  checked_rooms = declare_dependency(
    link_with: static_library('checked_rooms', rooms_sources, c_args: '-DSLOW_ASSERTS=1',
                              link_with: vector_hashes, build_by_default: false,
                              dependencies: [protocol, cc.find_library('m')]),
    dependencies: protocol)
endif

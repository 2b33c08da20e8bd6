# Only these two files are built for AVX2, and lanes.c calls them if the processor has it.
vector_hashes = []
if host_machine.cpu_family() == 'x86_64'
  vector_hashes = static_library('vector_hashes', files('blake2b_avx2.c', 'siphash_avx2.c'),
                                 c_args: '-mavx2', dependencies: protocol)
endif

subdir('messages')
subdir('scene')

rooms_library = static_library(
  'rooms',
  files(
    'admission.c',
    'advance.c',
    'applicant.c',
    'backfill.c',
    'byte_queue.c',
    'catch_up.c',
    'checkpoints.c',
    'commands.c',
    'delay_line.c',
    'desyncs.c',
    'engine.c',
  'evictions.c',
    'extents.c',
    'fan_out.c',
    'frame.c',
    'holds.c',
    'inputs.c',
    'keepers.c',
    'lanes.c',
    'lifecycle.c',
    'location.c',
    'log.c',
    'log_prepend.c',
    'moving.c',
    'outbox.c',
    'receive.c',
    'record_keys.c',
    'reports.c',
    'restore.c',
    'roaming.c',
    'results.c',
    'room.c',
    'roster.c',
    'roster_snapshot.c',
    'seal.c',
    'seat.c',
    'snapshots.c',
    'uplink.c',
    'visits.c',
    'vote.c',
    'wheel.c',
  ),
  mail_sources,
  scene_sources,
  link_with: vector_hashes,
  dependencies: [protocol, cc.find_library('m')])

rooms = declare_dependency(link_with: rooms_library, dependencies: protocol)

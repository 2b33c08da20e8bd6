subdir('determinism')
subdir('mailbox')
subdir('replica')

client_sources = [
  files(
    'assembly.c',
    'attempt.c',
    'backlog.c',
    'client.c',
    'connection.c',
    'downlink.c',
    'download.c',
    'events.c',
    'evidence.c',
    'frame_queue.c',
    'history.c',
    'joining.c',
    'names.c',
    'nat64.c',
    'ping.c',
    'platform.c',
    'progress.c',
    'send_queue.c',
    'sending.c',
    'socket.c',
    'tick_clock.c',
    'uplink.c',
    'upload.c',
  ),
  determinism_sources,
  mailbox_sources,
  replica_sources,
  files(zstd.found() ? 'replay.c' : 'replay_absent.c'),
]

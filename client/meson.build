subdir('determinism')
subdir('mailbox')
subdir('replica')

client_library = both_libraries(
  'tickrelay',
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
    'ping.c',
    'platform.c',
    'replay.c',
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
  dependencies: replay,
  gnu_symbol_visibility: 'hidden',
  version: meson.project_version(),
  install: true)

install_headers('include/tickrelay.h')
import('pkgconfig').generate(client_library.get_shared_lib(),
                             description: 'A game\'s connection to a tickrelay room')

client = declare_dependency(link_with: client_library.get_static_lib(),
                            include_directories: include_directories('include'),
                            dependencies: replay)

subdir('bots')

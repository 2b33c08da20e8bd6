subdir('bots')

executable(
  'tickrelay',
  files(
    'api_client.c',
    'bots.c',
    'capture.c',
    'fleet.c',
    'http_client.c',
    'invocation.c',
    'keygen.c',
    'main.c',
    'output.c',
    'ping.c',
    'replay.c',
    'replay_join.c',
    'room.c',
    'status.c',
    'top.c',
    'top_terminal.c',
    'top_view.c',
  ),
  dependencies: [control, bots],
  install: true)

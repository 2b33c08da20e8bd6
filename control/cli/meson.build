executable(
  'tickrelay',
  files(
    'ask.c',
    'bots.c',
    'fleet.c',
    'invocation.c',
    'keygen.c',
    'main.c',
    'output.c',
    'ping.c',
    'replay.c',
    'room.c',
    'status.c',
  ),
  dependencies: [control, bots],
  install: true)

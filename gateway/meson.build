executable(
  'tickrelay-gateway',
  files(
    'admission.c',
    'certificate.c',
    'connection.c',
    'forward.c',
    'http.c',
    'listener.c',
    'main.c',
    'sockets.c',
    'status.c',
    'targets.c',
    'websocket.c',
  ),
  dependencies: [common, dependency('libuv'), dependency('libwebsockets'), dependency('openssl')],
  install: true)

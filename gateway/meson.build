gateway_dependencies = [
  common,
  dependency('libuv'),
  dependency('libwebsockets'),
  dependency('openssl'),
]

gateway_library = static_library(
  'gateway',
  files(
    'admission.c',
    'certificate.c',
    'connection.c',
    'forward.c',
    'http.c',
    'listener.c',
    'sockets.c',
    'status.c',
    'syscall_filter.c',
    'targets.c',
    'websocket.c',
  ),
  dependencies: gateway_dependencies)

gateway = declare_dependency(link_with: gateway_library, dependencies: gateway_dependencies)

executable('tickrelay-gateway', 'main.c', dependencies: gateway, install: true)

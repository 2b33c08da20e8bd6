quic_dependencies = [
  dependency('gnutls'),
  dependency('libngtcp2'),
  dependency('libngtcp2_crypto_gnutls'),
]

gateway_dependencies = quic_dependencies + [
  common,
  dependency('libnghttp3'),
  dependency('libuv'),
  dependency('libwebsockets'),
  dependency('openssl'),
  dependency('threads'),
]

gateway_library = static_library(
  'gateway',
  files(
    'status.c',
    'syscall_filter.c',
    'workers.c',
    'quic/deadlines.c',
    'quic/http3.c',
    'quic/own_certificate.c',
    'quic/pieces.c',
    'quic/quic_port.c',
    'quic/sending.c',
    'quic/webtransport.c',
    'tcp/accept.c',
    'tcp/http.c',
    'tcp/listener.c',
    'tcp/proxy.c',
    'tcp/websocket.c',
    'core/admission.c',
    'core/certificate.c',
    'core/connection.c',
    'core/forward.c',
    'core/routes.c',
    'core/sockets.c',
    'core/targets.c',
    'core/udp_port.c',
  ),
  dependencies: gateway_dependencies)

gateway = declare_dependency(link_with: gateway_library, dependencies: gateway_dependencies)

executable('tickrelay-gateway', 'main.c', dependencies: gateway, install: true)

executable('bench-gateway', 'main.c', 'quic_client.c', 'web_client.c',
           dependencies: [common, dependency('openssl'), quic_dependencies])

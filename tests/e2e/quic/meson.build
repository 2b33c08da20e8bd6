executable('quic-misfit', 'misfit.c', '../../bench/gateway/quic_client.c',
           dependencies: [common, dependency('openssl'), quic_dependencies])

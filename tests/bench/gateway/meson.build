executable('bench-gateway', 'main.c', 'web_client.c',
           dependencies: [common, dependency('openssl')])

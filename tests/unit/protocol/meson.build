vectors = meson.project_source_root() / 'docs/reference/protocol-vectors.json'

foreach name : ['checkpoint', 'cursor', 'handshake', 'lateness', 'link', 'log', 'pacer',
                'ticket', 'transfer', 'vectors']
  test(name,
       executable('test_' + name, 'test_' + name + '.c',
                  c_args: '-DVECTORS_PATH="@0@"'.format(vectors),
                  dependencies: [protocol, cmocka, dependency('jansson')]),
       suite: 'protocol', protocol: 'tap', env: {'CMOCKA_MESSAGE_OUTPUT': 'TAP'})
endforeach

test('client_vectors',
     executable('test_client_vectors', 'test_client_vectors.c',
                c_args: '-DVECTORS_PATH="@0@"'.format(vectors),
                dependencies: [client, cmocka, dependency('jansson')]),
     suite: 'protocol', protocol: 'tap', env: {'CMOCKA_MESSAGE_OUTPUT': 'TAP'})

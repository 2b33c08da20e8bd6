vectors = meson.project_source_root() / 'docs/protocol-vectors.json'

foreach name : ['checkpoint', 'cursor', 'handshake', 'lateness', 'link', 'log', 'ticket',
                'transfer', 'vectors']
  test(name,
       executable('test_' + name, 'test_' + name + '.c',
                  c_args: '-DVECTORS_PATH="@0@"'.format(vectors),
                  dependencies: [protocol, cmocka, dependency('jansson')]),
       suite: 'protocol', protocol: 'tap', env: {'CMOCKA_MESSAGE_OUTPUT': 'TAP'})
endforeach

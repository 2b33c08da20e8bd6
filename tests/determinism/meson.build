test('determinism',
     executable('test_determinism', 'test_determinism.c',
                c_args: '-DVECTORS_PATH="@0@"'.format(
                  meson.project_source_root() / 'docs/reference/determinism-vectors.txt'),
                dependencies: [client, cmocka]),
     suite: 'determinism', protocol: 'tap', env: {'CMOCKA_MESSAGE_OUTPUT': 'TAP'})

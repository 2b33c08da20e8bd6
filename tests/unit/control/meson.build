foreach name : ['json', 'outcome', 'replay', 'request', 'rooms', 'sieve', 'state_request', 'stats']
  test(name,
       executable('test_' + name, 'test_' + name + '.c', dependencies: [control, client, cmocka]),
       suite: 'control', protocol: 'tap', env: {'CMOCKA_MESSAGE_OUTPUT': 'TAP'})
endforeach

test('outbox',
     executable('test_outbox', 'test_outbox.c', dependencies: [control, cmocka],
                link_args: '-Wl,--wrap=lease_is_held'),
     suite: 'control', protocol: 'tap', env: {'CMOCKA_MESSAGE_OUTPUT': 'TAP'})

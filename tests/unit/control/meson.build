foreach name : ['json', 'outcome', 'replay', 'request', 'rooms', 'size_limit', 'state_request', 'stats']
  test(name,
       executable('test_' + name, 'test_' + name + '.c', dependencies: [control, client, cmocka]),
       suite: 'control', protocol: 'tap', env: {'CMOCKA_MESSAGE_OUTPUT': 'TAP'})
endforeach

test('event_queue',
     executable('test_event_queue', 'test_event_queue.c', dependencies: [control, cmocka],
                link_args: '-Wl,--wrap=lease_is_held'),
     suite: 'control', protocol: 'tap', env: {'CMOCKA_MESSAGE_OUTPUT': 'TAP'})

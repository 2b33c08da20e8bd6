foreach name : ['write_queue', 'json', 'outcome', 'replay', 'request', 'rooms', 'scripts',
                'size_limit', 'state_request', 'stats']
  test(name,
       executable('test_' + name, 'test_' + name + '.c', dependencies: [control, client, cmocka]),
       suite: 'control', protocol: 'tap', env: {'CMOCKA_MESSAGE_OUTPUT': 'TAP'})
endforeach

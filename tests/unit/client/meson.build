foreach name : ['carrier_choice', 'preview_queue', 'sync_test']
  test(name, executable('test_' + name, 'test_' + name + '.c', dependencies: [client, cmocka]),
       suite: 'client', protocol: 'tap', env: {'CMOCKA_MESSAGE_OUTPUT': 'TAP'})
endforeach

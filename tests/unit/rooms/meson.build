foreach name : ['bundles', 'lanes', 'structures']
  test(name, tap,
       args: executable('test_' + name, 'test_' + name + '.c', dependencies: [checked_rooms, cmocka]),
       suite: 'rooms', protocol: 'tap', env: {'CMOCKA_MESSAGE_OUTPUT': 'TAP'})
endforeach

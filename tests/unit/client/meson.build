test('sync_test', executable('test_sync_test', 'test_sync_test.c', dependencies: [client, cmocka]),
     suite: 'client', protocol: 'tap', env: {'CMOCKA_MESSAGE_OUTPUT': 'TAP'})

if dpdk.found()
  test('nic-sizing',
       executable('test_sizing', 'test_sizing.c', dependencies: [nic, dataplane, cmocka]))
endif

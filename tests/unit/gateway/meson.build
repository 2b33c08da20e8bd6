test('gateway-syscall-filter',
     executable('test_syscall_filter', 'test_syscall_filter.c', dependencies: [gateway, cmocka]))

test('gateway-syscall-filter',
     executable('test_syscall_filter', 'test_syscall_filter.c', dependencies: [gateway, cmocka]))

test('gateway-handshake-budget',
     executable('test_handshake_budget', 'test_handshake_budget.c',
                dependencies: [gateway, cmocka]))

cmocka = dependency('cmocka')

subdir('unit/protocol')
subdir('unit/rooms')
subdir('unit/common')
subdir('unit/dataplane')
subdir('unit/control')
subdir('sim')
subdir('bench')

# The small runs are for the benchmarks' own checks of their output. No time is judged.
bench_enet = executable('bench-enet', 'enet_relay.c', 'stopwatch.c',
                        dependencies: [common, dependency('libenet')])
test('bench-enet', bench_enet, args: ['--hosts', '2', '--ticks', '20'])

if dpdk.found()
  executable('bench-floor', 'floor.c', 'stopwatch.c', dependencies: [dpdk, protocol],
             c_args: cc.get_supported_arguments('-march=native'))

  bench = static_library('bench', 'audit.c', 'fifo.c', 'footprint.c', 'load_client.c',
                         'load_generator.c', 'main.c', 'real_client.c', 'real_client_state.c',
                         'real_time.c', 'shard.c', 'stopwatch.c', 'threads.c', 'views.c', 'world.c',
                         dependencies: [rig, cc.find_library('m')])
  bench_dpdk = executable('bench-dpdk', 'medium_rings.c', link_whole: bench, dependencies: rig)
  bench_virtio = executable('bench-virtio', 'medium_virtio.c', link_whole: bench,
                            dependencies: [rig, cc.find_library('rte_bus_vdev')])
  bench_kernel = executable('bench-kernel', 'medium_kernel.c', link_whole: bench,
                            dependencies: rig)

  test('bench-deployed', bench_dpdk, args: ['--rooms', '128', '--ticks', '90'])
  test('bench-bare', bench_dpdk, args: ['--bare', '--rooms', '100', '--forge'])
  test('bench-repairs', bench_dpdk,
       args: ['--bare', '--rooms', '8', '--seats', '128', '--loss', '5'])
  state = ['--bare', '--state', '4', '--rooms', '1', '--tick-hz', '20']
  test('bench-state', bench_dpdk, args: state + ['--seats', '2000', '--ticks', '20'])
  test('bench-state-lossy-encrypted', bench_dpdk,
       args: state + ['--seats', '200', '--loss', '5', '--encrypt'])
  test('bench-virtio', bench_virtio, args: ['--rooms', '32', '--ticks', '30'], is_parallel: false)
  test('bench-sockets', bench_kernel, args: ['--rooms', '32', '--ticks', '30'])
endif

subdir('link')
subdir('rollback')
subdir('gateway')
subdir('fleet')

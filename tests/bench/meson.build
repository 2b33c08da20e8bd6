if dpdk.found()
  executable('bench-floor', 'floor.c', dependencies: [dpdk, protocol],
             c_args: cc.get_supported_arguments('-march=native'))

  bench_dpdk = executable('bench-dpdk', 'crowd.c', 'dpdk_path.c', 'puppet.c', dependencies: rig)

  # Small runs, for the benchmark's own checks of its output. No time is judged.
  test('bench-reference', bench_dpdk, args: ['--rooms', '100', '--ticks', '90'])
  test('bench-lossy-encrypted', bench_dpdk,
       args: ['--rooms', '50', '--ticks', '90', '--loss', '5', '--encrypt'])
endif
subdir('link')

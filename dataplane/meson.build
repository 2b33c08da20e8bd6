# As a system dependency, so that DPDK's headers are not held to this project's warnings.
dpdk = dependency('libdpdk', version: '>= 22.11', required: get_option('dpdk'),
                  include_type: 'system')

dataplane_sources = files(
  'base/byte_ring.c',
  'base/memory_policy.c',
  'base/wakeup.c',
  'capture_server.c',
  'control_link.c',
  'main_thread.c',
  'net/announcements.c',
  'net/classify.c',
  'net/classify_ipv6.c',
  'net/header_template.c',
  'net/netif.c',
  'net/responder.c',
  'net/responder_ipv6.c',
  'run_dir.c',
  'socket/device.c',
  'socket/local_addresses.c',
  'worker/capture.c',
  'worker/worker.c',
  'worker/workers.c',
)

if dpdk.found()
  # DPDK has a macro US_PER_S, of the same value, which must come after our constant.
  dpdk = declare_dependency(dependencies: [dpdk, cc.find_library('rte_net_bond')],
                            compile_args: ['-include', 'protocol/limits.h'])
  dataplane_sources += files(
    'dpdk/bond.c',
    'dpdk/device.c',
    'dpdk/eal.c',
    'dpdk/failures.c',
    'dpdk/flow_rules.c',
    'dpdk/hugepages.c',
    'dpdk/link.c',
    'dpdk/negotiation.c',
    'dpdk/pools.c',
    'dpdk/port.c',
    'dpdk/receive.c',
    'dpdk/rss.c',
    'dpdk/steering.c',
    'dpdk/sysfs.c',
    'dpdk/transmit.c',
  )
else
  dataplane_sources += files('dpdk/absent.c')
endif

dataplane_dependencies = [common, rooms, dpdk, dependency('numa'), dependency('threads')]
dataplane_library = static_library('dataplane', dataplane_sources,
                                   dependencies: dataplane_dependencies)
dataplane = declare_dependency(link_with: dataplane_library, dependencies: dataplane_dependencies)

executable('tickrelay-dataplane', 'main.c', dependencies: dataplane, install: true)

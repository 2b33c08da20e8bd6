# DPDK's ABI is numbered for the year after each November's release.
dpdk_abi = '*'
if dpdk.found()
  year_and_month = dependency('libdpdk').version().split('.')
  dpdk_abi = (year_and_month[0].to_int() + (year_and_month[1] == '11').to_int()).to_string()
endif

nic_library = static_library(
  'nic',
  files(
    'apply.c',
    'change.c',
    'check_machine.c',
    'check_ports.c',
    'device_choice.c',
    'draft.c',
    'drivers.c',
    'host.c',
    'init.c',
    'list.c',
    'machine.c',
    'output.c',
    'plan.c',
    'port.c',
    'record.c',
    'selftest.c',
    'setup.c',
    'sizing.c',
    'traffic.c',
  ),
  c_args: '-DDPDK_ABI="@0@"'.format(dpdk_abi),
  dependencies: common)

nic = declare_dependency(link_with: nic_library, dependencies: common)

executable('tickrelay-nic', 'main.c', dependencies: nic, install: true)

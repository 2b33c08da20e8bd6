test('dataplane-control_link',
     executable('test_control_link', 'test_control_link.c', dependencies: [dataplane, cmocka]))

if not dpdk.found()
  subdir_done()
endif

rig_dependencies = [dataplane, client, cc.find_library('rte_net_ring')]
rig = declare_dependency(
  link_with: static_library('rig', 'rig.c', 'rig_player.c', dependencies: rig_dependencies),
  dependencies: rig_dependencies)

foreach name : ['announcements', 'fan_out', 'ipv6', 'receive', 'steering', 'transmit']
  test('dataplane-' + name,
       executable('test_' + name, 'test_' + name + '.c', dependencies: [rig, cmocka]))
endforeach

test('dataplane-control_link',
     executable('test_control_link', 'test_control_link.c', dependencies: [dataplane, cmocka]))

if not dpdk.found()
  subdir_done()
endif

rig_dependencies = [dataplane, client, cc.find_library('rte_net_ring')]
rig = declare_dependency(
  link_with: static_library('rig', 'rig.c', 'rig_player.c', dependencies: rig_dependencies),
  dependencies: rig_dependencies)

foreach name : ['announcements', 'fan_out', 'ipv6', 'receive', 'transmit']
  test('dataplane-' + name,
       executable('test_' + name, 'test_' + name + '.c', dependencies: [rig, cmocka]))
endforeach

wraps = []
foreach name : ['eth_dev_info_get', 'eth_dev_adjust_nb_rx_tx_desc', 'eth_dev_configure',
                'eth_rx_queue_setup', 'eth_dev_start', 'eth_dev_rss_hash_update',
                'eth_dev_rss_reta_update', 'flow_create', 'flow_destroy']
  wraps += '-Wl,--wrap=rte_' + name
endforeach
nic_model = declare_dependency(
  link_with: static_library('nic_model', 'nic_model.c', dependencies: rig), link_args: wraps)

foreach name : ['port', 'steering']
  test('dataplane-' + name,
       executable('test_' + name, 'test_' + name + '.c', dependencies: [nic_model, rig, cmocka]))
endforeach

unit_dir = get_option('unit_dir')
unit_paths = {'bindir': get_option('prefix') / get_option('bindir')}

foreach unit : ['tickrelay-control', 'tickrelay-dataplane', 'tickrelay-gateway',
                'tickrelay-gateway-settings', 'tickrelay-nic']
  configure_file(input: 'systemd' / unit + '.service.in', output: unit + '.service',
                 configuration: unit_paths, install_dir: unit_dir)
endforeach

foreach daemon : ['tickrelay-control', 'tickrelay-dataplane']
  install_data('systemd/relay.conf', 'systemd/sandbox.conf',
               install_dir: unit_dir / daemon + '.service.d')
endforeach
foreach unit : ['tickrelay-gateway', 'tickrelay-gateway-settings']
  install_data('systemd/sandbox.conf', install_dir: unit_dir / unit + '.service.d')
endforeach

# Always wanted, and it does nothing until `tickrelay-nic apply` has left a record.
install_symlink('tickrelay-nic.service', pointing_to: '../tickrelay-nic.service',
                install_dir: unit_dir / 'multi-user.target.wants')
install_data('systemd/sysusers.conf', rename: 'tickrelay.conf', install_dir: 'lib/sysusers.d')

install_subdir('../docs', install_dir: get_option('datadir') / 'doc/tickrelay',
               strip_directory: true)
install_subdir('monitoring', install_dir: get_option('datadir') / 'tickrelay',
               exclude_files: 'alerts.test.yml')

if meson.can_run_host_binaries()
  meson.add_install_script('manuals/install.py', get_option('bindir'), get_option('mandir'),
                           get_option('datadir'))
endif

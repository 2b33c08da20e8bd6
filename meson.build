project('tickrelay', 'c',
        version: '0.2.0',
        meson_version: '>= 1.0',
        default_options: ['c_std=gnu11', 'warning_level=2', 'buildtype=debugoptimized',
                          'optimization=3'])

cc = meson.get_compiler('c')
add_project_arguments(
  '-D_GNU_SOURCE',
  '-DNOMINMAX', # or Windows' headers define min and max
  '-DTICKRELAY_VERSION="@0@"'.format(meson.project_version()),
  cc.get_supported_arguments('-Wshadow', '-Wmissing-prototypes', '-Wstrict-prototypes',
                             '-Wformat=2', '-Wvla'),
  language: 'c')
if get_option('fuzz')
  add_project_arguments('-fsanitize=fuzzer-no-link', '-fno-sanitize-recover=all', language: 'c')
endif
if get_option('fuzz') or get_option('b_sanitize') != 'none'
  add_project_arguments('-DSLOW_ASSERTS=1', language: 'c')
endif

root_include = include_directories('.')
sodium = dependency('libsodium')

relay_option = get_option('relay')
with_relay = relay_option.enabled() or (
  relay_option.auto() and host_machine.system() == 'linux' and not meson.is_subproject())
if with_relay and get_option('replays').disabled()
  error('The relay records replays: add -Drelay=disabled to build the library without them')
endif
zstd = dependency('libzstd', required: with_relay ? true : get_option('replays'))

subdir('protocol')
subdir('client')

if with_relay
  subdir('protocol/batch')
  subdir('common')
  subdir('rooms')
  subdir('dataplane')
  subdir('control')
  subdir('cli')
  subdir('gateway')
  subdir('nic-config')
  subdir('deploy')
  subdir('examples')
  if get_option('tests')
    subdir('tests')
  endif
endif

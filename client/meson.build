subdir('c')

on_windows = host_machine.system() == 'windows'
winsock = on_windows ? [cc.find_library('ws2_32')] : []
client_needs = [zstd.found() ? replay : protocol, winsock]
client_include = include_directories('c/include')
static_arguments = on_windows ? ['-DTICKRELAY_STATIC'] : []

# With its inner names in sight, for the project's own programs and tests.
client_library = static_library('client', client_sources, dependencies: client_needs,
                                c_args: static_arguments, gnu_symbol_visibility: 'hidden',
                                pic: true)
client = declare_dependency(link_with: client_library, include_directories: client_include,
                            dependencies: client_needs)

# libtickrelay as games get it: shared and static, with only tickrelay_ names in sight.

client_objects = client_library.extract_all_objects(recursive: false)
outside_needs = [sodium, winsock, zstd.found() ? zstd : []]

if on_windows
  # Only a DLL's objects may be marked for export, so they are compiled again.
  tickrelay_shared = shared_library('tickrelay', client_sources, dependencies: client_needs,
                                    c_args: '-DTICKRELAY_BUILDING_DLL', name_prefix: '',
                                    install: true)
else
  tickrelay_shared = shared_library('tickrelay', objects: client_objects,
                                    dependencies: client_needs,
                                    version: meson.project_version(),
                                    soversion: '0', # for good, since the ABI only grows
                                    install: true)
endif
alias_target('shared-library', tickrelay_shared)

if cc.get_argument_syntax() == 'msvc'
  # Its tools can't merge objects, so the inner names stay in sight.
  tickrelay_static = static_library('tickrelay', objects: client_objects,
                                    link_whole: [protocol_library, zstd.found() ? replay_library : []],
                                    install: true)
else
  # An archive can't hide a name that its members share, so they become one object first.
  merge = [cc.cmd_array(), get_option('c_args'), '-r', '-nostdlib', '-o', '@OUTPUT@', '@INPUT@']
  if get_option('b_lto') or ' '.join(get_option('c_args')).contains('-flto')
    # Names can't be hidden in bytecode, so it is compiled here.
    merge += cc.get_id() == 'gcc' ? '-flinker-output=nolto-rel' : '-flto'
  endif
  merged = custom_target(
    input: [client_objects, zstd.found() ? replay_library : [], protocol_library],
    output: 'merged.o', command: merge)

  # Apple's linker has made the hidden names local already. Elsewhere the compiler's own helpers
  # stay global, since the linker keeps one copy of each.
  if cc.get_define('__APPLE__') == ''
    # The build machine's own can't read another processor's objects, so the compiler is asked.
    objcopy = []
    foreach name : cc.get_id() == 'clang' ? ['llvm-objcopy', 'objcopy'] : ['objcopy']
      objcopy += run_command(cc.cmd_array(), '-print-prog-name=' + name, check: true).stdout().strip()
    endforeach
    c_prefix = cc.symbols_have_underscore_prefix() ? '_' : ''
    merged = custom_target(
      input: merged, output: 'tickrelay.o',
      command: [find_program(objcopy), '--wildcard',
                '--keep-global-symbol=@0@tickrelay_*'.format(c_prefix),
                '--keep-global-symbol=__x86.*', '--keep-global-symbol=.refptr.*',
                '@INPUT@', '@OUTPUT@'])
  endif
  tickrelay_static = static_library('tickrelay', merged, install: true)
endif

install_headers('c/include/tickrelay.h')
install_subdir('c/include/tickrelay', install_dir: get_option('includedir'))
import('pkgconfig').generate(name: 'tickrelay',
                             description: 'A game\'s connection to a tickrelay room',
                             libraries: ['-L${libdir}', '-ltickrelay'],
                             libraries_private: outside_needs)

fs = import('fs')
cmake_facts = {
  'version': meson.project_version(),
  'pointer_bytes': cc.sizeof('void *'),
  'libdir': get_option('libdir'),
  'installed_in': get_option('prefix') / get_option('libdir') / 'cmake/tickrelay',
  'prefix': get_option('prefix'),
  'includedir': get_option('includedir'),
  'shared': get_option(on_windows ? 'bindir' : 'libdir') / fs.name(tickrelay_shared.full_path()),
  'static': fs.name(tickrelay_static.full_path()),
  'needs': zstd.found() ? 'sodium zstd' : 'sodium',
}
foreach file : ['tickrelay-config.cmake', 'tickrelay-config-version.cmake']
  configure_file(input: 'c/cmake' / file + '.in', output: file, configuration: cmake_facts,
                 format: 'cmake@', install_dir: get_option('libdir') / 'cmake/tickrelay')
endforeach

if get_option('default_library') == 'shared'
  tickrelay_dep = declare_dependency(link_with: tickrelay_shared,
                                     include_directories: client_include)
else
  tickrelay_dep = declare_dependency(link_with: tickrelay_static, dependencies: outside_needs,
                                     include_directories: client_include,
                                     compile_args: static_arguments)
endif
meson.override_dependency('tickrelay', tickrelay_dep)

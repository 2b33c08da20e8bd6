scratch_folder = declare_dependency(
  link_with: static_library('scratch_folder', 'scratch.c', include_directories: root_include))
replay_commands = declare_dependency(
  sources: files('../../cli/dev/folder.c', '../../cli/invocation.c', '../../cli/output.c',
                 '../../cli/replay.c'))
web_clients = declare_dependency(sources: files('web_clients/page.c', 'web_clients/websocket.c'))
made_up_host = declare_dependency(
  link_args: '-Wl,--wrap=exit,--wrap=getifaddrs,--wrap=if_nametoindex,--wrap=recv,--wrap=send')
subdir('match')
subdir('node')

# A target is NAME.c, its inputs in corpus/NAME/, perhaps a NAME.dict, and what it links with.
fuzz_targets = {
  'wire': [dataplane],
  'handshake': [scripted_match],
  'players': [scripted_match],
  'client': [scripted_match],
  'client_parts': [client],
  'messages': [whole_node],
  'framing': [dataplane],
  'gateway': [gateway, client],
  'history': [whole_node],
  'host': [nic, scratch_folder, made_up_host],
  'redis': [whole_node],
  'replay': [control, replay_commands, scratch_folder],
  'settings': [control, nic, scratch_folder],
  'ticket': [protocol],
  'web': [whole_node, gateway, web_clients],
}

if get_option('fuzz')
  fuzz_main = declare_dependency(link_args: '-fsanitize=fuzzer')
else
  fuzz_main = declare_dependency(
    link_whole: static_library('corpus_main', 'corpus_main.c', include_directories: root_include))
endif

foreach name, needs : fuzz_targets
  program = executable('fuzz-' + name, name + '.c', dependencies: [needs, fuzz_main])
  if not get_option('fuzz')
    test('fuzz-' + name, program, args: meson.current_source_dir() / 'corpus' / name, suite: 'fuzz')
  endif
endforeach

# Without libFuzzer, its corpus is among the package's own tests.
executable('fuzz-typescript', 'typescript.c', dependencies: fuzz_main, include_directories: root_include,
           c_args: '-DWORKER_PATH="@0@/client/web/build/fuzz/worker.js"'.format(meson.project_source_root()))

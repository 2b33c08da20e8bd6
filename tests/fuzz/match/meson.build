match_wraps = []
foreach function : ['scratch_alloc', 'scratch_alloc_zeroed', 'scratch_free', 'heap_take',
                    'heap_give', 'malloc', 'calloc', 'free', 'mmap64', 'munmap',
                    '__sanitizer_cov_trace_cmp8', '__sanitizer_cov_trace_const_cmp8']
  match_wraps += '-Wl,--wrap=' + function
endforeach

scripted_match = declare_dependency(
  link_whole: static_library(
    'scripted_match',
    files('control.c', 'disk.c', 'forger.c', 'game.c', 'match.c', 'mutator.c', 'node.c', 'player.c',
          'pools.c', 'script.c', 'seals.c', 'session.c', 'spares.c', 'verbs.c'),
    # Coverage of the harness would only distract the fuzzer, and slow it.
    c_args: get_option('fuzz') ? ['-fno-sanitize=fuzzer-no-link'] : [],
    dependencies: [checked_rooms, client]),
  link_args: match_wraps,
  dependencies: [checked_rooms, client])

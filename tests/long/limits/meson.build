if meson.get_compiler('c').has_header('valgrind/callgrind.h')
  executable('limits-jobs', 'jobs.c', dependencies: scenario, build_by_default: false)
endif

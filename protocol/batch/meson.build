# Only the kernels are built for wider vectors, and crypto_batch.c calls those that the processor has.
instruction_sets = {'baseline': ['-DWIDEST_BYTES=16']}
if host_machine.cpu_family() == 'x86_64'
  instruction_sets += {
    'avx2': ['-DWIDEST_BYTES=32', '-mavx2'],
    'avx512': ['-DWIDEST_BYTES=64', '-mavx512bw', '-mavx512dq', '-mavx512vl'],
  }
endif

kernels = []
foreach name, flags : instruction_sets
  kernels += static_library(name, files('blake2b.c', 'chacha20.c', 'siphash.c'), c_args: flags,
                            dependencies: protocol)
endforeach

crypto_batch = declare_dependency(
  link_with: static_library('crypto_batch', 'crypto_batch.c', link_with: kernels,
                            dependencies: protocol),
  dependencies: protocol)

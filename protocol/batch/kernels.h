/* The three algorithms, which meson.build compiles once for each instruction set. */
#pragma once

#include "protocol/batch/crypto_batch.h"

#define DECLARE_KERNELS(set) \
	__typeof__(crypto_batch_tags) siphash_##set; \
	__typeof__(crypto_batch_digests) blake2b_##set; \
	__typeof__(crypto_batch_checksums) blake2b_in_place_##set; \
	__typeof__(crypto_batch_ciphers) chacha20_##set;

DECLARE_KERNELS(avx512)
DECLARE_KERNELS(avx2)
DECLARE_KERNELS(baseline) /* 16 bytes wide */

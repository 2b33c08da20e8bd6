/* FNV-1a, 64 bits. */
#include "client/c/include/tickrelay.h"

static uint64_t hash_byte(uint64_t hash, uint8_t byte)
{
	return (hash ^ byte) * UINT64_C(0x100000001b3);
}

uint64_t tickrelay_hash_bytes(uint64_t hash, const void *data, size_t size)
{
	const uint8_t *bytes = data;
	for (size_t i = 0; i < size; i++)
		hash = hash_byte(hash, bytes[i]);
	return hash;
}

uint64_t tickrelay_hash_int32(uint64_t hash, int32_t value)
{
	for (int shift = 0; shift < 32; shift += 8)
		hash = hash_byte(hash, (uint8_t)((uint32_t)value >> shift));
	return hash;
}

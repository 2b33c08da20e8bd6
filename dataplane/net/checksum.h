/*
 * The Internet checksum (RFC 1071). Sums are of 16-bit words as they lie in memory, so a result is
 * stored without a byte swap, and sums of pieces add up: a shared body is summed once.
 */
#pragma once

#include "dataplane/net/headers.h"

/* As if `data` began at an even offset of the packet. */
static inline uint64_t checksum_sum(const void *data, size_t size)
{
	const uint8_t *at = data;
	uint64_t sum = 0;
	for (size_t i = 0; i < size / 4; i++) {
		uint32_t word;
		memcpy(&word, at + 4 * i, sizeof word);
		sum += word;
	}
	at += size & ~(size_t)3;
	if (size & 2) {
		sum += (uint32_t)at[0] | (uint32_t)at[1] << 8;
		at += 2;
	}
	return size & 1 ? sum + *at : sum;
}

static inline uint16_t checksum_fold(uint64_t sum)
{
	/* A number plus itself turned by half has the sum of its halves, with the carry, on top. */
	uint32_t half = (uint32_t)((sum + (sum << 32 | sum >> 32)) >> 32);
	return (uint16_t)((half + (half << 16 | half >> 16)) >> 16);
}

/* What a piece adds when it begins at `offset`: at an odd one, its bytes change places. */
static inline uint16_t checksum_at(size_t offset, uint64_t sum)
{
	uint16_t folded = checksum_fold(sum);
	return offset & 1 ? __builtin_bswap16(folded) : folded;
}

static inline uint16_t checksum_finish(uint64_t sum)
{
	return (uint16_t)~checksum_fold(sum);
}

/* In UDP, 0 means that there is no checksum. */
static inline uint16_t checksum_finish_udp(uint64_t sum)
{
	uint16_t checksum = checksum_finish(sum);
	return checksum ? checksum : UINT16_MAX;
}

static inline bool checksum_holds(const void *data, size_t size)
{
	return checksum_finish(checksum_sum(data, size)) == 0;
}

/* What belongs in a message whose checksum is 0; and 0 for one whose checksum is right. */
static inline uint16_t icmp6_checksum(const struct ipv6_header *ip, const void *message,
				      size_t size)
{
	return checksum_finish(checksum_sum(ip->from, IPV6_BYTES) +
			       checksum_sum(ip->to, IPV6_BYTES) + htobe16((uint16_t)size) +
			       htobe16(IPPROTO_ICMPV6) + checksum_sum(message, size));
}

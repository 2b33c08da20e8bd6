#include "dataplane/socket/local_addresses.h"

/* The first byte of a link is the index plus one, so that zero names no address. */
_Static_assert(LOCAL_ADDRESSES_MAX < UINT8_MAX, "an index fits into one byte");

static bool read_destination(struct in6_pktinfo *info, const struct msghdr *received)
{
	const struct cmsghdr *header = CMSG_FIRSTHDR(received);
	if (!header)
		return false;
	if (header->cmsg_level == IPPROTO_IP) {
		struct in_pktinfo ipv4;
		memcpy(&ipv4, CMSG_DATA(header), sizeof ipv4);
		struct address mapped = address_from_ipv4((const uint8_t *)&ipv4.ipi_spec_dst, 0);
		*info = (struct in6_pktinfo){0};
		memcpy(&info->ipi6_addr, mapped.ip, sizeof mapped.ip);
		return true;
	}
	memcpy(info, CMSG_DATA(header), sizeof *info);
	/* The way back is for the routes to choose, and may be another interface. */
	if (!IN6_IS_ADDR_LINKLOCAL(&info->ipi6_addr))
		info->ipi6_ifindex = 0;
	return !IN6_IS_ADDR_MULTICAST(&info->ipi6_addr);
}

static unsigned find_or_add(struct local_addresses *table, const struct in6_pktinfo *info)
{
	unsigned oldest = 0;
	for (unsigned i = 0; i < table->count; i++) {
		if (memcmp(&table->entries[i].info, info, sizeof *info) == 0)
			return i;
		if (table->entries[i].last_use < table->entries[oldest].last_use)
			oldest = i;
	}
	unsigned index = table->count < LOCAL_ADDRESSES_MAX ? table->count++ : oldest;
	table->entries[index].info = *info;
	return index;
}

void local_addresses_note(struct local_addresses *table, const struct msghdr *received,
			  struct peer *from)
{
	struct in6_pktinfo info;
	if (!read_destination(&info, received))
		return;
	unsigned index = find_or_add(table, &info);
	table->entries[index].last_use = ++table->uses;
	from->link[0] = (uint8_t)(index + 1);
}

static void attach(struct msghdr *message, struct pktinfo_buffer *buffer, int level, int type,
		   const void *info, size_t size)
{
	*buffer = (struct pktinfo_buffer){0};
	message->msg_control = buffer->bytes;
	message->msg_controllen = CMSG_SPACE(size);
	struct cmsghdr *header = message->msg_control;
	header->cmsg_len = CMSG_LEN(size);
	header->cmsg_level = level;
	header->cmsg_type = type;
	memcpy(CMSG_DATA(header), info, size);
}

void local_addresses_set_source(struct local_addresses *table, const struct peer *to,
				struct msghdr *message, struct pktinfo_buffer *buffer)
{
	if (!to->link[0] || to->link[0] > table->count)
		return;
	struct local_address *local = &table->entries[to->link[0] - 1];
	const struct in6_pktinfo *info = &local->info;
	bool is_ipv4 = address_is_ipv4(&to->address);
	if (is_ipv4 != ip_is_ipv4(info->ipi6_addr.s6_addr)) /* it has been replaced */
		return;

	local->last_use = ++table->uses;
	if (is_ipv4) {
		struct in_pktinfo ipv4 = {.ipi_spec_dst.s_addr = info->ipi6_addr.s6_addr32[3]};
		attach(message, buffer, IPPROTO_IP, IP_PKTINFO, &ipv4, sizeof ipv4);
	} else {
		attach(message, buffer, IPPROTO_IPV6, IPV6_PKTINFO, info, sizeof *info);
	}
}

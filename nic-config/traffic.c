#include "nic-config/traffic.h"

#include <arpa/inet.h>
#include <errno.h>
#include <ifaddrs.h>
#include <limits.h>
#include <linux/rtnetlink.h>
#include <net/if.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

enum { STACK_DEPTH_MAX = 8, DUMP_BYTES = 32 * 1024 };

static const struct text NOTHING;

/* What can't be seen counts as in use. */
static struct text unknown_use(const char *what, int cause)
{
	return text_of("may have %s, which cannot be listed (%s)", what, strerror(cause));
}

static bool has_tcp_connection(const struct in6_addr *address)
{
	const uint32_t *words = address->s6_addr32;
	struct text wanted = text_of("%08X%08X%08X%08X", words[0], words[1], words[2], words[3]);
	FILE *table = fopen("/proc/net/tcp6", "re");
	if (!table)
		return false;
	bool found = false;
	char line[512], local[33], state[3];
	while (!found && fgets(line, sizeof line, table))
		found = sscanf(line, "%*s %32s%*s %*s %2s", local, state) == 2 &&
			strcmp(local, wanted.chars) == 0 && strcmp(state, "01") == 0;
	fclose(table);
	return found;
}

static const void *ip_of(const struct sockaddr *address)
{
	if (address->sa_family == AF_INET6)
		return &((const struct sockaddr_in6 *)address)->sin6_addr;
	return &((const struct sockaddr_in *)address)->sin_addr;
}

/* Every link that is up has a link-local address, so that counts only while it is being used. */
static struct text describe_address(const struct sockaddr *address)
{
	char shown[INET6_ADDRSTRLEN];
	const void *ip = ip_of(address);
	if (address->sa_family == AF_INET6 && IN6_IS_ADDR_LINKLOCAL(ip) && !has_tcp_connection(ip))
		return NOTHING;
	if (!inet_ntop(address->sa_family, ip, shown, sizeof shown))
		return NOTHING;
	return text_of("has the address %s", shown);
}

static struct text find_address(unsigned index)
{
	struct ifaddrs *all;
	if (getifaddrs(&all))
		return unknown_use("addresses", errno);
	struct text found = NOTHING;
	/* By index, since an address may have a label such as eno1:0 for a name. */
	for (const struct ifaddrs *one = all; one && !*found.chars; one = one->ifa_next)
		if (one->ifa_addr && if_nametoindex(one->ifa_name) == index)
			found = describe_address(one->ifa_addr);
	freeifaddrs(all);
	return found;
}

static bool is_among_hops(const struct rtattr *hops, unsigned index)
{
	int left = (int)RTA_PAYLOAD(hops);
	for (const struct rtnexthop *hop = RTA_DATA(hops);
	     left >= (int)sizeof *hop && RTNH_OK(hop, left);
	     left -= RTNH_ALIGN(hop->rtnh_len), hop = RTNH_NEXT(hop))
		if ((unsigned)hop->rtnh_ifindex == index)
			return true;
	return false;
}

static struct text describe_route(const struct nlmsghdr *message, unsigned index)
{
	const struct rtmsg *route = NLMSG_DATA(message);
	struct in6_addr target = {0};
	bool through = false;
	int left = (int)RTM_PAYLOAD(message);
	for (const struct rtattr *field = RTM_RTA(route); RTA_OK(field, left);
	     field = RTA_NEXT(field, left)) {
		if (field->rta_type == RTA_OIF && RTA_PAYLOAD(field) == sizeof(uint32_t))
			through |= *(const uint32_t *)RTA_DATA(field) == index;
		if (field->rta_type == RTA_MULTIPATH)
			through |= is_among_hops(field, index);
		if (field->rta_type == RTA_DST && RTA_PAYLOAD(field) <= sizeof target)
			memcpy(&target, RTA_DATA(field), RTA_PAYLOAD(field));
	}
	bool of_every_link = route->rtm_family == AF_INET6 &&
			     (IN6_IS_ADDR_LINKLOCAL(&target) || IN6_IS_ADDR_MULTICAST(&target));
	char shown[INET6_ADDRSTRLEN];
	if (!through || of_every_link ||
	    !inet_ntop(route->rtm_family, &target, shown, sizeof shown))
		return NOTHING;
	return route->rtm_dst_len ? text_of("has the route to %s/%u", shown, route->rtm_dst_len)
				  : text_of("has a default route");
}

static int cause_of(const struct nlmsghdr *message)
{
	const int *code = NLMSG_DATA(message);
	bool is_whole = message->nlmsg_len >= NLMSG_LENGTH(sizeof *code);
	return is_whole && *code < 0 && *code != INT_MIN ? -*code : EPROTO;
}

static struct text search_routes(int kernel, unsigned index)
{
	static _Alignas(struct nlmsghdr) char dump[DUMP_BYTES];
	for (ssize_t left; (left = recv(kernel, dump, sizeof dump, 0)) > 0;)
		for (const struct nlmsghdr *message = (struct nlmsghdr *)dump;
		     NLMSG_OK(message, left); message = NLMSG_NEXT(message, left)) {
			if (message->nlmsg_type == NLMSG_DONE)
				return NOTHING;
			if (message->nlmsg_type == NLMSG_ERROR)
				return unknown_use("routes", cause_of(message));
			struct text found = describe_route(message, index);
			if (*found.chars)
				return found;
		}
	return unknown_use("routes", errno);
}

/* In every table, and of both families. */
static struct text find_route(unsigned index)
{
	struct {
		struct nlmsghdr header;
		struct rtmsg route;
	} request = {.header = {.nlmsg_len = sizeof request,
				.nlmsg_type = RTM_GETROUTE,
				.nlmsg_flags = NLM_F_REQUEST | NLM_F_DUMP}};
	int kernel = socket(AF_NETLINK, SOCK_RAW | SOCK_CLOEXEC, NETLINK_ROUTE);
	if (kernel < 0)
		return unknown_use("routes", errno);
	struct text found = send(kernel, &request, sizeof request, 0) < 0
				    ? unknown_use("routes", errno)
				    : search_routes(kernel, index);
	close(kernel);
	return found;
}

/* Follows "is ..." or "has ...". Bonds, bridges and VLANs are all linked as upper_NAME. */
static struct text find_use(const char *interface, unsigned depth)
{
	unsigned index = if_nametoindex(interface);
	struct text use = index ? find_address(index) : NOTHING;
	if (index && !*use.chars)
		use = find_route(index);

	glob_t uppers = host_list("/sys/class/net/%s/upper_*", interface);
	for (size_t i = 0; i < uppers.gl_pathc && !*use.chars && depth < STACK_DEPTH_MAX; i++) {
		const char *upper = listed_name(&uppers, i) + strlen("upper_");
		struct text above = find_use(upper, depth + 1);
		if (*above.chars)
			use = text_of("is under %s, which %s", upper, above.chars);
	}
	globfree(&uppers);

	/* A bridge or switch without an address of its own still carries someone's traffic. */
	struct text master = host_link("/sys/class/net/%s/master", interface);
	return *use.chars || !*master.chars ? use : text_of("is a member of %s", master.chars);
}

struct text traffic_through(const char *interface)
{
	struct text use = find_use(interface, 0);
	return *use.chars ? text_of("%s %s", interface, use.chars) : use;
}

struct text interface_with_address(int family, const uint8_t *ip)
{
	size_t size = family == AF_INET ? sizeof(struct in_addr) : sizeof(struct in6_addr);
	struct text found = NOTHING;
	struct ifaddrs *all;
	if (getifaddrs(&all))
		return found;
	for (const struct ifaddrs *one = all; one; one = one->ifa_next)
		if (one->ifa_addr && one->ifa_addr->sa_family == family &&
		    memcmp(ip_of(one->ifa_addr), ip, size) == 0)
			found = text_of("%s", one->ifa_name);
	freeifaddrs(all);
	return found;
}

#include "nic-config/change.h"

#include <errno.h>
#include <fcntl.h>
#include <net/if.h>
#include <pwd.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "nic-config/drivers.h"

#define HUGEPAGES "/sys/devices/system/node/%s/hugepages/hugepages-2048kB/nr_hugepages"
#define DROP_IN "/etc/systemd/system/tickrelay-dataplane.service.d/tickrelay-nic.conf"

/* A driver may finish its probe after the write that asked for it has returned. */
enum { SETTLE_CHECKS = 300, SETTLE_CHECK_US = 10000 };

static struct text get_hugepages(const char *node)
{
	return text_of("%ld", host_number(0, HUGEPAGES, node));
}

static bool set_hugepages(const char *node, const char *count, struct error *error)
{
	long wanted = strtol(count, NULL, 10);
	if (!host_write(count, error, HUGEPAGES, node))
		return false;
	if (host_number(0, HUGEPAGES, node) < wanted &&
	    host_write("1", error, "/proc/sys/vm/compact_memory") &&
	    !host_write(count, error, HUGEPAGES, node))
		return false;
	long granted = host_number(0, HUGEPAGES, node);
	return granted >= wanted || fail(error,
					 "the kernel found only %ld of %ld hugepages on %s; free "
					 "some memory or reboot, or lower max_rooms",
					 granted, wanted, node);
}

static struct text get_driver(const char *port)
{
	struct text driver = host_link(PCI_DEVICE "/driver", port);
	return *driver.chars ? driver : text_of(NONE);
}

static bool settles_on(const char *port, const char *driver)
{
	for (unsigned i = 0; i < SETTLE_CHECKS; i++) {
		if (strcmp(get_driver(port).chars, driver) == 0)
			return true;
		usleep(SETTLE_CHECK_US);
	}
	return false;
}

static struct text vfio_node(const char *port)
{
	return host_path("/dev/vfio/%s", host_link(PCI_DEVICE "/iommu_group", port).chars);
}

/* The kernel would make an unbind wait, for ever, until the holder closes it. */
static bool is_held(const char *port)
{
	int group = open(vfio_node(port).chars, O_RDWR | O_CLOEXEC);
	if (group < 0)
		return errno == EBUSY;
	close(group);
	return false;
}

static bool unbind(const char *port, struct error *error)
{
	if (strcmp(get_driver(port).chars, NONE) == 0)
		return true;
	if (is_held(port))
		return fail(error, "a program has %s open; stop it first", vfio_node(port).chars);
	return host_write(port, error, PCI_DEVICE "/driver/unbind", port) &&
	       (settles_on(port, NONE) ||
		fail(error, "%s did not let go of %s; see dmesg", get_driver(port).chars, port));
}

static bool load_driver(const char *driver, struct error *error)
{
	if (host_has("/sys/bus/pci/drivers/%s", driver))
		return true;
	return (host_run((const char *[]){"modprobe", driver, NULL}, error) &&
		host_has("/sys/bus/pci/drivers/%s", driver)) ||
	       fail(error, "the kernel has no %s module; install one that has (linux-image-amd64)",
		    driver);
}

/* The override keeps the kernel's own driver from taking the port back, so only VFIO gets one. */
static bool set_driver(const char *port, const char *driver, struct error *error)
{
	bool binding = strcmp(driver, NONE) != 0;
	const char *override = strcmp(driver, VFIO_DRIVER) == 0 ? driver : "";
	if ((binding && !load_driver(driver, error)) || !unbind(port, error) ||
	    !host_write(override, error, PCI_DEVICE "/driver_override", port))
		return false;
	return !binding || (host_write(port, error, "/sys/bus/pci/drivers/%s/bind", driver) &&
			    (settles_on(port, driver) ||
			     fail(error, "%s did not take %s; see dmesg", driver, port)));
}

static struct text get_owner(const char *port)
{
	struct stat node;
	if (stat(vfio_node(port).chars, &node) || S_ISDIR(node.st_mode))
		return text_of(NONE);
	const struct passwd *user = getpwuid(node.st_uid);
	return text_of("%s", user ? user->pw_name : "root");
}

static bool set_owner(const char *port, const char *name, struct error *error)
{
	bool giving_up = strcmp(name, NONE) == 0;
	const struct passwd *user = getpwnam(giving_up ? "root" : name);
	if (!user)
		return fail(error, "there is no user %s; name another with --user", name);
	struct text node = vfio_node(port);
	return chown(node.chars, user->pw_uid, (gid_t)-1) == 0 || (giving_up && errno == ENOENT) ||
	       fail(error, "cannot give %s to %s: %s", node.chars, name, strerror(errno));
}

static struct text get_mtu(const char *interface)
{
	return text_of("%ld", host_number(0, NET_INTERFACE "/mtu", interface));
}

static bool set_mtu(const char *interface, const char *mtu, struct error *error)
{
	return host_write(mtu, error, NET_INTERFACE "/mtu", interface);
}

static struct text get_queues(const char *interface)
{
	glob_t queues = host_list(NET_INTERFACE "/queues/rx-*", interface);
	struct text count = text_of("%zu", queues.gl_pathc);
	globfree(&queues);
	return count;
}

static bool set_queues(const char *interface, const char *count, struct error *error)
{
	/* Most drivers count pairs of queues; gve and veth count each direction. */
	const char *pairs[] = {"ethtool", "-L", interface, "combined", count, NULL};
	const char *each[] = {"ethtool", "-L", interface, "rx", count, "tx", count, NULL};
	return host_run(pairs, error) || host_run(each, error) ||
	       fail(error, "%s cannot have %s queues (%s); name fewer cores", interface, count,
		    error->text);
}

static struct text get_link(const char *interface)
{
	return text_of(host_number(0, NET_INTERFACE "/flags", interface) & IFF_UP ? "up" : "down");
}

static bool set_link(const char *interface, const char *state, struct error *error)
{
	long flags = host_number(0, NET_INTERFACE "/flags", interface) & ~IFF_UP;
	return host_write(text_of("0x%lx", flags | (strcmp(state, "up") == 0 ? IFF_UP : 0)).chars,
			  error, NET_INTERFACE "/flags", interface);
}

static struct text get_privileges(const char *unit)
{
	(void)unit;
	struct text line = host_read(DROP_IN);
	const char *colon = strstr(line.chars, ": ");
	return text_of("%s", colon ? colon + 2 : NONE);
}

static bool write_drop_in(const char *path, const char *capabilities, struct error *error)
{
	struct text spaced = text_of("%s", capabilities);
	for (char *at = spaced.chars; (at = strchr(at, ','));)
		*at = ' ';
	struct text content = text_of("# Written by tickrelay-nic, for a device that needs: %s\n"
				      "[Service]\n"
				      "AmbientCapabilities=%s\n"
				      "CapabilityBoundingSet=%s\n"
				      "RestrictAddressFamilies=AF_PACKET AF_XDP\n"
				      "SystemCallFilter=bpf\n"
				      "DeviceAllow=/dev/net/tun rw\n"
				      "DeviceAllow=char-infiniband_verbs rw\n",
				      capabilities, spaced.chars, spaced.chars);
	return file_replace(path, content.chars, 0644, error);
}

static bool set_privileges(const char *unit, const char *capabilities, struct error *error)
{
	(void)unit;
	struct text path = host_path(DROP_IN);
	if (strcmp(capabilities, NONE) != 0) {
		if (!write_drop_in(path.chars, capabilities, error))
			return false;
	} else if (unlink(path.chars) && errno != ENOENT) {
		return fail(error, "cannot remove %s: %s", path.chars, strerror(errno));
	}
	return !host_has("/run/systemd/system") ||
	       host_run((const char *[]){"systemctl", "daemon-reload", NULL}, error);
}

const struct change_method CHANGE_METHODS[CHANGE_KIND_COUNT] = {
	[CHANGE_HUGEPAGES] = {"hugepages", get_hugepages, set_hugepages},
	[CHANGE_DRIVER] = {"driver", get_driver, set_driver},
	[CHANGE_OWNER] = {"owner", get_owner, set_owner},
	[CHANGE_MTU] = {"mtu", get_mtu, set_mtu},
	[CHANGE_QUEUES] = {"queues", get_queues, set_queues},
	[CHANGE_LINK] = {"link", get_link, set_link},
	[CHANGE_PRIVILEGES] = {"privileges", get_privileges, set_privileges},
};

const struct change *changes_find(const struct changes *changes, enum change_kind kind,
				  const char *target)
{
	for (const struct change *change = changes->list; change < changes->list + changes->count;
	     change++)
		if (change->kind == kind && strcmp(change->target.chars, target) == 0)
			return change;
	return NULL;
}

#include "nic-config/drivers.h"

#include <ctype.h>
#include <string.h>

#define XDP .xdp_from = "6.1"

const struct driver DRIVERS[] = {
	{"bnxt_en", .plug_in = "net_bnxt", XDP},
	{"e1000", .plug_in = "net_e1000"},
	{"e1000e", .plug_in = "net_e1000"},
	{"ena", .plug_in = "net_ena", XDP},
	{"gve", .plug_in = "net_gve", .xdp_from = "6.4"},
	/* Azure's. Its virtual function, mana or mlx5, is reached through hv_netvsc's interface. */
	{"hv_netvsc", .plug_in = "net_af_xdp", XDP},
	{"i40e", .plug_in = "net_i40e", XDP},
	{"iavf", .plug_in = "net_iavf"},
	{"ice", .plug_in = "net_ice", .firmware = "intel/ice/ddp/ice.pkg", XDP},
	{"igb", .plug_in = "net_e1000", XDP},
	{"igbvf", .plug_in = "net_e1000"},
	{"igc", .plug_in = "net_igc", XDP},
	{"ixgbe", .plug_in = "net_ixgbe", XDP},
	{"ixgbevf", .plug_in = "net_ixgbe"},
	{"mana", .plug_in = "net_af_xdp", XDP},
	{"mlx4_core", .plug_in = "net_mlx4", .stays_on_kernel = true},
	{"mlx5_core", .plug_in = "net_mlx5", .stays_on_kernel = true},
	{"virtio-pci", .plug_in = "net_virtio", XDP},
	{"vmxnet3", .plug_in = "net_vmxnet3", .xdp_from = "6.6"},
	{.plug_in = "mempool_ring"},
	{.plug_in = "net_af_packet"},
	{.plug_in = "net_af_xdp"},
	{.plug_in = "net_bond"},
	{.plug_in = "net_tap"},
	{0},
};

const struct driver *driver_after(const char *kernel)
{
	for (const struct driver *driver = DRIVERS; driver->kernel; driver++)
		if (strcmp(driver->kernel, kernel) == 0)
			return driver;
	return NULL;
}

bool driver_has_xdp(const struct driver *driver)
{
	return driver && driver->xdp_from &&
	       strverscmp(host_read("/proc/sys/kernel/osrelease").chars, driver->xdp_from) >= 0;
}

bool driver_needs_xdp(const struct driver *driver)
{
	return driver && strcmp(driver->plug_in, "net_af_xdp") == 0;
}

bool plug_in_is_installed(const char *plug_in)
{
	static const char *const FOLDERS[] = {"/usr/lib*", "/usr/lib/*", "/usr/local/lib*",
					      "/usr/local/lib/*"};
	for (size_t i = 0; i < COUNT_OF(FOLDERS); i++)
		if (host_matches("%s/dpdk/pmds-" DPDK_ABI ".*/librte_%s.so*", FOLDERS[i], plug_in))
			return true;
	return false;
}

/* Debian puts a dash between a name that ends in a digit and the ABI's number. */
struct text plug_in_package(const char *plug_in)
{
	bool dash = isdigit((unsigned char)plug_in[strlen(plug_in) - 1]);
	struct text package = text_of("librte-%s%s" DPDK_ABI, plug_in, dash ? "-" : "");
	for (char *at = package.chars; (at = strchr(at, '_'));)
		*at = '-';
	return package;
}

#include "nic-config/drivers.h"

#include <ctype.h>
#include <string.h>

const struct driver DRIVERS[] = {
	{"bnxt_en", .plug_in = "net_bnxt"},
	{"e1000", .plug_in = "net_e1000"},
	{"e1000e", .plug_in = "net_e1000"},
	{"ena", .plug_in = "net_ena"},
	{"i40e", .plug_in = "net_i40e"},
	{"iavf", .plug_in = "net_iavf"},
	{"ice", .plug_in = "net_ice", .firmware = "intel/ice/ddp/ice.pkg"},
	{"igb", .plug_in = "net_e1000"},
	{"igbvf", .plug_in = "net_e1000"},
	{"igc", .plug_in = "net_igc"},
	{"ixgbe", .plug_in = "net_ixgbe"},
	{"ixgbevf", .plug_in = "net_ixgbe"},
	{"mlx4_core", .plug_in = "net_mlx4", .stays_on_kernel = true},
	{"mlx5_core", .plug_in = "net_mlx5", .stays_on_kernel = true},
	{"virtio-pci", .plug_in = "net_virtio"},
	{"vmxnet3", .plug_in = "net_vmxnet3"},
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

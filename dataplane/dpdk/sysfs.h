/* What must be known of the machine before DPDK starts. */
#pragma once

#define PCI_DEVICE "/sys/bus/pci/devices/%s"

/* Decimal, or hexadecimal after 0x. `otherwise` if the file is missing. */
__attribute__((format(printf, 2, 3))) long sysfs_number(long otherwise, const char *format, ...);

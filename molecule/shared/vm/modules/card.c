// The stand-in card. QEMU has no NVIDIA device, so this gives its test device the ids of a Tesla T4.
// From then on the kernel, udev and modprobe treat it as one.
#include <linux/module.h>
#include <linux/pci.h>

static int __init plug(void) {
  struct pci_dev *card = pci_get_device(PCI_VENDOR_ID_REDHAT, 0x0005, NULL);
  if (!card) return -ENODEV;
  card->vendor = PCI_VENDOR_ID_NVIDIA;
  card->device = 0x1eb8;
  card->class = PCI_CLASS_DISPLAY_3D << 8;
  return kobject_uevent(&card->dev.kobj, KOBJ_ADD);
}

module_init(plug);
MODULE_LICENSE("Dual MIT/GPL");

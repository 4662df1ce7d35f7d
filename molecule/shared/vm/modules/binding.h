// What both stand-in drivers do: take each of NVIDIA's cards that no other driver has.
#include <linux/module.h>
#include <linux/pci.h>

static const struct pci_device_id cards[] = {
    {PCI_DEVICE(PCI_VENDOR_ID_NVIDIA, PCI_ANY_ID), .class = PCI_BASE_CLASS_DISPLAY << 16, .class_mask = 0xff0000}, {}};
static struct pci_dev *taken;

static int take(struct pci_dev *card, const struct pci_device_id *id) {
  taken = card;
  return 0;
}

static struct pci_driver binding = {.name = KBUILD_MODNAME, .id_table = cards, .probe = take};
MODULE_DEVICE_TABLE(pci, cards);
MODULE_LICENSE("Dual MIT/GPL");

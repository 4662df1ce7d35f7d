// Stand-in for NVIDIA's modules, in one. version.h defines DRIVER and KIND.
#include <linux/miscdevice.h>

#include "binding.h"
#include "version.h"

static char *kind = KIND;
module_param(kind, charp, 0444);

// Writing a number to /sys/module/nvidia/parameters/xid logs that error.
static int log_xid(const char *text, const struct kernel_param *parameter) {
  pr_err("NVRM: Xid (PCI:0000:%02x:00): %lu, pid='<unknown>', name=<unknown>\n", taken->bus->number,
         simple_strtoul(text, NULL, 10));
  return 0;
}
static const struct kernel_param_ops xid = {.set = log_xid};
module_param_cb(xid, &xid, NULL, 0200);

// While a job has this open, the kernel counts the module as in use.
static const struct file_operations operations = {.owner = THIS_MODULE};
static struct miscdevice uvm = {.minor = MISC_DYNAMIC_MINOR, .name = "nvidia-uvm", .fops = &operations, .mode = 0666};

static int __init load(void) {
  int error = pci_register_driver(&binding);
  if (error) return error;
  error = taken ? misc_register(&uvm) : -ENODEV;
  if (error) pci_unregister_driver(&binding);
  return error;
}

static void __exit unload(void) {
  misc_deregister(&uvm);
  pci_unregister_driver(&binding);
}

module_init(load);
module_exit(unload);
MODULE_VERSION(DRIVER);

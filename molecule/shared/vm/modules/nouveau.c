// Stand-in for nouveau, which would give up on a card that has no registers.
#include "binding.h"

module_pci_driver(binding);

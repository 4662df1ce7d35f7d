/* Stand-in libnvidia-ml.so.1, enough for the real nvidia-smi. SMI_VERSION is that program's own version. */
#include "machine.h"

enum { OK = 0, NOT_SUPPORTED = 3, NO_PERMISSION = 4, NOT_FOUND = 6, DRIVER_NOT_LOADED = 9, GPU_IS_LOST = 15, VERSION_MISMATCH = 18 };
typedef unsigned long long bytes;
typedef struct { char legacy[16]; unsigned domain, bus, device, id, subsystem; char bus_id[32]; } pci_info;
typedef struct { unsigned version; bytes total, reserved, free, used; } memory_info;
typedef struct { unsigned pid; bytes used; char rest[4112]; } process_info; /* As nvidia-smi 535 reads it. */

static int handles[32]; /* From 16 on, the MIG instance of each card. */
static int index_of(void *device) { return ((int *)device - handles) % 16; }
static int is_instance(void *device) { return (int *)device - handles >= 16; }
static int text(char *s, unsigned size, const char *value) { snprintf(s, size, "%s", value); return OK; }
static int unsupported(void) { return NOT_SUPPORTED; }

static long value(void *device, const char *name, long otherwise) {
  char folder[128] = "";
  gpus(index_of(device), folder);
  return card_value(folder, name, otherwise);
}

static unsigned bus_of(void *device) {
  char folder[128] = "";
  unsigned bus = 0;
  gpus(index_of(device), folder);
  sscanf(folder, "/sys/bus/pci/devices/0000:%x", &bus);
  return bus;
}

int nvmlInitWithFlags(unsigned flags) {
  char word[64];
  while (!access("/run/standin/hang", F_OK)) sleep(1);
  /* As the real library does for root, load the module if it is not there. */
  if (!geteuid() && system("/usr/lib/standin/load-nvidia")) return DRIVER_NOT_LOADED;
  return mismatched() ? VERSION_MISMATCH : read_word(LOADED, word) ? OK : DRIVER_NOT_LOADED;
}
int nvmlInit_v2(void) { return nvmlInitWithFlags(0); }
int nvmlInit(void) { return nvmlInitWithFlags(0); }
int nvmlShutdown(void) { return OK; }
const char *nvmlErrorString(int e) { return e == VERSION_MISMATCH ? "Driver/library version mismatch" : "Not Supported"; }
int nvmlSystemGetDriverVersion(char *s, unsigned size) { char v[64] = ""; read_word(LOADED, v); return text(s, size, v); }
int nvmlSystemGetNVMLVersion(char *s, unsigned size) { return text(s, size, "12." SMI_VERSION); }
int nvmlSystemGetCudaDriverVersion(int *version) { *version = 13000; return OK; }
int nvmlSystemGetCudaDriverVersion_v2(int *version) { return nvmlSystemGetCudaDriverVersion(version); }
int nvmlDeviceGetCount_v2(unsigned *n) { *n = gpus(0, NULL); return OK; }
int nvmlDeviceGetHandleByIndex_v2(unsigned i, void **device) { *device = handles + i; return value(*device, "lost", 0) ? GPU_IS_LOST : OK; }
int nvmlEventSetCreate(void **set) { *set = handles; return OK; }
int nvmlEventSetFree(void *set) { return OK; }
int nvmlDeviceGetIndex(void *device, unsigned *i) { *i = index_of(device); return OK; }
int nvmlDeviceGetName(void *device, char *s, unsigned size) { return text(s, size, is_instance(device) ? "Stand-in GPU MIG 1g.10gb" : "Stand-in GPU"); }
int nvmlDeviceGetCudaComputeCapability(void *device, int *major, int *minor) { *major = 7; *minor = 5; return OK; }

int nvmlDeviceGetUUID(void *device, char *s, unsigned size) {
  snprintf(s, size, "%s-00000000-0000-0000-0000-%012d", is_instance(device) ? "MIG" : "GPU", bus_of(device) - 1);
  return OK;
}

int nvmlDeviceGetPciInfo_v3(void *device, pci_info *info) {
  *info = (pci_info){.bus = bus_of(device), .id = value(device, "device", 0) << 16 | 0x10de};
  snprintf(info->bus_id, sizeof info->bus_id, "00000000:%02X:00.0", info->bus);
  return OK;
}

int nvmlDeviceGetHandleByUUID(const char *uuid, void **device) {
  char own[64];
  for (int i = 0; i < gpus(0, NULL); i++)
    if (!nvmlDeviceGetUUID(handles + i, own, sizeof own) && !strcmp(own, uuid)) return nvmlDeviceGetHandleByIndex_v2(i, device);
  return NOT_FOUND;
}

int nvmlDeviceSetPersistenceMode(void *device, int on) {
  FILE *file = fopen("/run/standin/persistence", "w");
  if (!file) return NO_PERMISSION;
  fprintf(file, "nvidia-smi --%spersistence-mode\n", on ? "" : "no-");
  return fclose(file);
}
int nvmlDeviceGetPersistenceMode(void *device, int *on) { *on = 0; return OK; }

/* A card lacks each of these fields until a test writes its file. */
#define FIELD(name, target) (value(device, name, -1) < 0 ? NOT_SUPPORTED : (target = value(device, name, 0), OK))
int nvmlDeviceGetMigMode(void *device, unsigned *now, unsigned *pending) { return FIELD("mig", *now = *pending); }
int nvmlDeviceGetMaxMigDeviceCount(void *device, unsigned *n) { *n = value(device, "mig", 0); return OK; }
int nvmlDeviceGetTotalEccErrors(void *device, int kind, int counter, bytes *n) { return FIELD("ecc", *n); }
int nvmlDeviceGetEccMode(void *device, int *now, int *pending) { *now = *pending = 1; return value(device, "ecc", -1) < 0 ? NOT_SUPPORTED : OK; }
int nvmlDeviceGetCurrentClocksThrottleReasons(void *device, bytes *reasons) { return FIELD("slowdown", *reasons); }
int nvmlDeviceGetSupportedClocksThrottleReasons(void *device, bytes *reasons) { *reasons = 0x1ff; return OK; }
int nvmlDeviceGetCurrPcieLinkWidth(void *device, unsigned *lanes) { return FIELD("lanes", *lanes); }
int nvmlDeviceGetMaxPcieLinkWidth(void *device, unsigned *lanes) { *lanes = 16; return OK; }

int nvmlDeviceGetRemappedRows(void *device, unsigned *corrected, unsigned *uncorrected, unsigned *pending, unsigned *failed) {
  *corrected = *uncorrected = *pending = 0;
  return FIELD("remap-failed", *failed);
}

int nvmlDeviceGetMigDeviceHandleByIndex(void *device, unsigned i, void **instance) {
  *instance = (int *)device + 16;
  return i < value(device, "mig-instances", 0) ? OK : NOT_FOUND;
}

/* Each line of gpu-processes is "GPU PID MIB". A process holds its memory for as long as it lives. */
static int processes(void *device, unsigned *count, process_info *found) {
  FILE *file = fopen("/var/lib/standin/gpu-processes", "r");
  unsigned room = *count, gpu, pid, mib;
  char folder[32];
  *count = 0;
  while (file && *count < room && fscanf(file, "%u %u %u", &gpu, &pid, &mib) == 3) {
    snprintf(folder, sizeof folder, "/proc/%u", pid);
    if (gpu == index_of(device) && !access(folder, F_OK)) found[(*count)++] = (process_info){pid, (bytes)mib << 20};
  }
  if (file) fclose(file);
  return OK;
}

int nvmlSystemGetProcessName(unsigned pid, char *s, unsigned size) {
  char path[32], name[64] = "";
  snprintf(path, sizeof path, "/proc/%u/comm", pid);
  read_word(path, name);
  return text(s, size, name);
}

int nvmlDeviceGetUtilizationRates(void *device, unsigned percent[2]) {
  char word[64] = "0";
  read_word("/var/lib/standin/gpu-load", word);
  percent[0] = percent[1] = atoi(word);
  return OK;
}

int nvmlDeviceGetMemoryInfo_v2(void *device, memory_info *info) {
  static process_info found[16];
  unsigned count = 16;
  bytes held = 0;
  processes(device, &count, found);
  while (count) held += found[--count].used;
  info->total = 16ULL << 30;
  info->reserved = 0;
  info->used = access("/var/lib/standin/gpu-full", F_OK) ? held : info->total - (100 << 20);
  info->free = info->total - info->used;
  return OK;
}

/* nvidia-smi also asks for a table of private functions. Slot 0 holds the table's size in bytes. */
int nvmlInternalGetExportTable(void ***table, void *id) {
  static void *slots[512];
  for (int i = 1; i < 512; i++) slots[i] = unsupported;
  slots[0] = (void *)sizeof slots;
  slots[213] = processes; /* Where nvidia-smi 535 asks for the compute processes. */
  *table = slots;
  return OK;
}

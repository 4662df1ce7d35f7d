/* The stand-in libraries take the machine's state from the same files as the real ones' kernel side would. */
#include <glob.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define LOADED "/sys/module/nvidia/version"
#define LIBRARY "/usr/share/nvidia/library-version"

static int read_word(const char *path, char word[64]) {
  FILE *file = fopen(path, "r");
  int found = file && fscanf(file, "%63s", word) == 1;
  if (file) fclose(file);
  return found;
}

/* A number in a file of a card's folder, or `otherwise`. Tests give a card its faults by writing such files. */
static long card_value(const char *folder, const char *name, long otherwise) {
  char path[256], word[64];
  snprintf(path, sizeof path, "%s/%s", folder, name);
  return read_word(path, word) ? strtol(word, NULL, 0) : otherwise;
}

/* The open modules need Turing (ids from 1e00), and Blackwell (from 2900) needs them. Another driver's card is not listed. */
static int is_driven(const char *folder) {
  char kind[64] = "", path[256], driver[256] = "";
  long id = card_value(folder, "device", 0);
  read_word("/sys/module/nvidia/parameters/kind", kind);
  snprintf(path, sizeof path, "%s/driver", folder);
  if (readlink(path, driver, sizeof driver - 1) > 0 && !strstr(driver, "/nvidia")) return 0;
  if (card_value(folder, "class", 0) >> 16 != 3) return 0;
  return strcmp(kind, "open") ? id < 0x2900 : id >= 0x1e00;
}

/* The number of GPUs. With `folder`, also the place in /sys of the one at `index`. */
static int gpus(int index, char folder[128]) {
  glob_t found;
  int count = 0;
  if (glob("/sys/bus/pci/devices/*", 0, NULL, &found)) return 0;
  for (size_t i = 0; i < found.gl_pathc; i++)
    if (is_driven(found.gl_pathv[i]) && count++ == index && folder) snprintf(folder, 128, "%s", found.gl_pathv[i]);
  globfree(&found);
  return count;
}

static int mismatched(void) {
  char loaded[64], library[64];
  return read_word(LOADED, loaded) && read_word(LIBRARY, library) && strcmp(loaded, library);
}

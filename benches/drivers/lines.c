/* The machine's limit: one load a key, from a random cache line on huge pages, and no other work. */
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>

#include "driver.h"

enum { HUGE_PAGE = 2 << 20, AHEAD = 192, CACHED = 1 << 20 };

struct lines {
  uint8_t *start;
  uint64_t count;
};

void *driver_new(const char *variant, uint64_t entries, double error) {
  (void)variant, (void)error;
  struct lines *lines = malloc(sizeof *lines);
  if (!lines) return NULL;
  lines->count = entries * 10.5 / 512; /* the size of a blocked filter at 1% */
  size_t size = (lines->count * 64 / HUGE_PAGE + 1) * HUGE_PAGE;
  if (!(lines->start = aligned_alloc(HUGE_PAGE, size))) return free(lines), NULL;
  madvise(lines->start, size, MADV_HUGEPAGE);
  return lines;
}

static const uint8_t *line_of(struct lines lines, uint64_t random) {
  return lines.start + 64 * (uint64_t)((unsigned __int128)random * lines.count >> 64);
}

int64_t driver_run(void *opaque, enum operation operation, const struct work *work) {
  struct lines lines = *(struct lines *)opaque;
  const uint64_t *keys = (const void *)work->packed;
  int64_t sum = 0;
  size_t i = 0;
  if (operation == RESET) memset(lines.start, 1, lines.count * 64);
  if (operation != CHECK) return 0;
  if (lines.count * 64 > CACHED && work->count > AHEAD) {
    for (size_t first = 0; first < AHEAD; first++) __builtin_prefetch(line_of(lines, keys[first]));
    for (; i + AHEAD < work->count; i++) {
      __builtin_prefetch(line_of(lines, keys[i + AHEAD]));
      sum += *line_of(lines, keys[i]);
    }
  }
  for (; i < work->count; i++) sum += *line_of(lines, keys[i]);
  return sum;
}

uint64_t driver_bytes(void *lines) { return ((struct lines *)lines)->count * 64; }

void driver_free(void *lines) {
  free(((struct lines *)lines)->start);
  free(lines);
}

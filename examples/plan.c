/* Usage: plan ENTRIES ERROR
 * Shows what each kind of filter would take, and the rate that it would really give at capacity. */
#include "example.h"

#include <limits.h>

static void show(const char *name, struct bloomx_params params) {
  int code = bloomx_plan(&params);
  if (code == 0) {
    /* With the size given and the error left out, the planner works out the real one. */
    params.error = 0;
    code = bloomx_plan(&params);
  }
  if (code < 0) printf("%-12s %s\n", name, bloomx_strerror(code));
  else printf("%-12s %14lu %11.2f %7u %10.3g\n", name, (unsigned long)(params.bits + 7) / 8, (double)params.bits / params.entries, params.hashes, params.error);
}

int main(int argc, char **argv) {
  if (argc != 3) fail("usage", "plan ENTRIES ERROR, such as 1e7 0.01");
  uint64_t entries = (uint64_t)parse_number(argv[1], 1, 1e18);
  double error = parse_number(argv[2], 1e-300, 0.999999);
  printf("%-12s %14s %11s %7s %10s\n", "kind", "bytes", "bits a key", "hashes", "real rate");

  /* This touches no memory, however large the filter. */
  struct bloom libbloom;
  if (entries <= UINT_MAX && bloom_init2(&libbloom, (unsigned)entries, error) == 0) {
    bloom_free(&libbloom);
    show("bloom_init2", (struct bloomx_params){.kind = BLOOMX_CLASSIC, .entries = entries, .bits = libbloom.bits, .hashes = libbloom.hashes});
  } else {
    printf("%-12s refuses this request\n", "bloom_init2");
  }
  show("classic", (struct bloomx_params){.kind = BLOOMX_CLASSIC, .entries = entries, .error = error});
  show("blocked", (struct bloomx_params){.kind = BLOOMX_BLOCKED, .entries = entries, .error = error});
  show("counting", (struct bloomx_params){.kind = BLOOMX_COUNTING, .entries = entries, .error = error});
  return 0;
}

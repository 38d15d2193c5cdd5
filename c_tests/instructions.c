/* The main calls, for callgrind to count. Each line of output names one call of `measured`. */
#include "check.h"

enum { KEYS = 1024, LONGEST = 64 };
static unsigned char keys[KEYS * LONGEST];
static struct bloomx_params request;

__attribute__((noinline, noclone)) void measured(struct bloom *filter, int add, int batch, int len) {
  if (!filter) bloomx_plan(&request);
  else if (batch) CHECK((add ? bloomx_add_many(filter, keys, len, KEYS, NULL) : bloomx_check_many(filter, keys, len, KEYS, NULL)) >= 0);
  else for (int i = 0; i < KEYS; i++) (add ? bloom_add : bloom_check)(filter, keys + i * len, len);
}

int main(void) {
  const int lens[] = {4, 8, 12, 13, 20, 32, 64};
  uint64_t random = 1;
  for (size_t i = 0; i < sizeof keys; i++) keys[i] = next_random(&random);
  EVERY_KIND(kind) for (int batch = 0; batch < 2; batch++) for (size_t i = 0; i < COUNT(lens); i++) {
    struct bloom filter = holding(kind, 2 * KEYS, 0, 1);
    for (int add = 1; add >= 0; add--) {
      measured(&filter, add, batch, lens[i]);
      printf("%s %s%s of %d bytes\n", KIND_NAMES[kind], add ? "add" : "hit", batch ? " batch" : "", lens[i]);
    }
    bloom_free(&filter);
  }
  EVERY_KIND(kind) for (int by_bits = 0; by_bits < 2; by_bits++) {
    request = (struct bloomx_params){.kind = kind, .entries = by_bits ? 0 : 1000000000, .bits = by_bits ? 1ull << 36 : 0, .error = 1e-6};
    measured(NULL, 0, 0, 0);
    printf("%s plan by %s, in units of 1,024\n", KIND_NAMES[kind], by_bits ? "bits" : "entries");
  }
  return 0;
}

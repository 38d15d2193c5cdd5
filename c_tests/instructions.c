/* The main calls, for callgrind to count. Each line of output names one call of `measured`. */
#include "sandbox.h"

/* A length of 0 stands for a list of keys of mixed lengths. */
enum { KEYS = 1024, LONGEST = 100, FILTERS = 64 };
enum call { ADD, HIT, MISS, EACH, PLAN };
static unsigned char bytes[2][KEYS * LONGEST];
static struct bloomx_key lists[2][KEYS];
static const struct bloom *many[FILTERS];
static struct bloomx_params request;

__attribute__((noinline, noclone)) void measured(struct bloom *filter, enum call call, int batch, int len) {
  const unsigned char *keys = bytes[call == MISS];
  const struct bloomx_key *list = lists[call == MISS];
  if (call == PLAN) bloomx_plan(&request);
  else if (call == EACH) for (int i = 0; i < KEYS / FILTERS; i++) bloomx_check_each(many, FILTERS, keys + i * len, len, NULL);
  else if (!batch) for (int i = 0; i < KEYS; i++) (call == ADD ? bloom_add : bloom_check)(filter, keys + i * len, len);
  else if (!len) CHECK((call == ADD ? bloomx_add_keys(filter, list, KEYS, NULL) : bloomx_check_keys(filter, list, KEYS, NULL)) >= 0);
  else CHECK((call == ADD ? bloomx_add_many(filter, keys, len, KEYS, NULL) : bloomx_check_many(filter, keys, len, KEYS, NULL)) >= 0);
}

/* A growing filter has four generations by the time that it is measured. */
static void measure(uint32_t kind, int batch, int len, enum call last, const char *setting) {
  struct bloom filter = kind == BLOOMX_GROWING ? holding(kind, 1, 0, 100000) : holding(kind, 2 * KEYS, 0, KEYS);
  if (strstr(setting, "promised")) CHECK(bloomx_set_single_writer(&filter, 1) == 0);
  for (enum call call = ADD; call <= last; call++) {
    measured(&filter, call, batch, len);
    printf("%s %s%s of %d bytes%s\n", KIND_NAMES[kind], (const char *[]){"add", "hit", "miss"}[call], batch ? " batch" : "", len, setting);
  }
  bloom_free(&filter);
}

int main(void) {
  const int lens[] = {0, 4, 8, 13, 32, 64, 100};
  uint64_t random = 1;
  for (int half = 0; half < 2; half++) {
    for (size_t i = 0; i < sizeof *bytes; i++) bytes[half][i] = next_random(&random);
    for (int i = 0; i < KEYS; i++) lists[half][i] = (struct bloomx_key){bytes[half] + i * LONGEST, 5 + next_random(&random) % 60};
  }
  EVERY_KIND(kind) for (int batch = 0; batch < 2; batch++) for (size_t i = !batch; i < COUNT(lens); i++) measure(kind, batch, lens[i], MISS, "");
  EVERY_KIND(kind) for (int by_bits = 0; by_bits < 2; by_bits++) {
    request = (struct bloomx_params){.kind = kind, .entries = by_bits ? 0 : 1000000000, .bits = by_bits ? 1ull << 36 : 0, .error = 1e-6};
    measured(NULL, PLAN, 0, 0);
    printf("%s plan by %s, in units of 1,024\n", KIND_NAMES[kind], by_bits ? "bits" : "entries");
  }
  struct bloom filter = holding(BLOOMX_BLOCKED, KEYS, 0, KEYS);
  for (int i = 0; i < FILTERS; i++) many[i] = &filter;
  measured(NULL, EACH, 0, 8);
  puts("check_each, for each filter");

  on_a_stack_of(1 << 20, NULL);
  EVERY_KIND(kind) for (int batch = 0; batch < 2; batch++) measure(kind, batch, 8, ADD, ", two threads"), measure(kind, batch, 8, ADD, ", two threads, one writer promised");
  return 0;
}

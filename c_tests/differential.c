/* Usage: differential OURS REAL. Runs both libraries in one process, and compares all that they do. */
#define LIBBLOOM_ONLY
#include "check.h"

#include <dlfcn.h>
#include <limits.h>
#include <math.h>
#include <stddef.h>

#define FUNCTIONS(each) each(init) each(init2) each(add) each(check) each(free) each(reset) each(merge) each(save) each(load) each(print) each(version)
#define DECLARE(name) __typeof__(bloom_##name) *name;
#define LOOK_UP(name) CHECK((library.name = dlsym(handle, "bloom_" #name)));

static struct library {
  FUNCTIONS(DECLARE)
  unsigned (*murmurhash2)(const void *, int, unsigned);
  int (*init_any)(struct bloom *, const struct bloomx_params *);
  int (*map)(struct bloom *, const char *);
} ours, real;

static uint64_t random_state = 1;

static uint64_t below(uint64_t limit) { return next_random(&random_state) % limit; }

static struct library open_library(const char *path) {
  struct library library;
  void *handle = dlopen(path, RTLD_NOW | RTLD_LOCAL);
  CHECK(handle);
  FUNCTIONS(LOOK_UP)
  CHECK((library.murmurhash2 = dlsym(handle, "murmurhash2")));
  library.init_any = dlsym(handle, "bloomx_init");
  library.map = dlsym(handle, "bloomx_map");
  return library;
}

/* All but `bf` and the padding, in which this library notes whether the array is private and was verified. */
static int same_fields(const struct bloom *a, const struct bloom *b) {
  size_t from_error_to_minor = offsetof(struct bloom, minor) + 1 - offsetof(struct bloom, error);
  return memcmp(a, b, offsetof(struct bloom, hashes) + 1) == 0 && memcmp(&a->error, &b->error, from_error_to_minor) == 0 &&
         memcmp(&a->bpe, &b->bpe, sizeof a->bpe) == 0;
}

static int same_filters(const struct bloom *a, const struct bloom *b) { return same_fields(a, b) && memcmp(a->bf, b->bf, a->bytes) == 0; }

static void same_answers(struct bloom *a, struct bloom *b, int count) {
  static unsigned char pool[1 << 16];
  for (size_t i = 0; i < sizeof pool; i++) pool[i] = below(256);
  while (count--) {
    const unsigned char *key = pool + below(sizeof pool / 2);
    int len = below(100) ? below(8) ? below(40) : below(140) : below(5000);
    CHECK(ours.murmurhash2(key, len, count) == real.murmurhash2(key, len, count));
    CHECK(ours.check(a, key, len) == real.check(b, key, len));
    if (below(2)) CHECK(ours.add(a, key, len) == real.add(b, key, len) && ours.check(a, key, len) == 1);
  }
}

static void sizes(void) {
  for (int round = 0; round < 200000; round++) {
    struct bloom a, b;
    unsigned entries = below(1ull << (1 + below(32)));
    double error = round % 50 ? pow(10, -(double)below(8000) / 1000 - 0.001) : (double[]){0, 1, -1, 2, INFINITY}[below(5)];
    if (entries > 1u << 16 && round % 20) continue;
    /* Two such arrays do not fit a 32-bit process, and libbloom would cut a larger one short. */
    if (sizeof(void *) < 8 && error > 0 && entries * -log(error) > 2e9) continue;
    int code = entries <= INT_MAX && round % 2 ? ours.init(&a, entries, error) : ours.init2(&a, entries, error);
    CHECK(code == real.init2(&b, entries, error) && same_fields(&a, &b));
    ours.free(&a), real.free(&b);
    CHECK(same_fields(&a, &b));
  }
}

static void files_both_ways(struct bloom *a, struct bloom *b) {
  struct bloom from_ours, from_real;
  CHECK(ours.save(a, "ours") == 0 && real.save(b, "real") == 0);
  CHECK(real.load(&from_ours, "ours") == 0 && same_filters(&from_ours, b));
  CHECK(ours.load(&from_real, "real") == 0 && same_filters(&from_real, a));
  ours.free(&from_real);
  CHECK(ours.map(&from_real, "real") == 0 && memcmp(from_real.bf, a->bf, a->bytes) == 0);
  ours.free(&from_real);

  /* libbloom changes our file and saves it again, which wipes out the checksum. */
  CHECK(real.add(&from_ours, "late", 4) >= 0 && real.save(&from_ours, "ours") == 0);
  CHECK(ours.load(&from_real, "ours") == 0 && same_filters(&from_real, &from_ours));
  ours.free(&from_real), real.free(&from_ours);
}

static void one_life(unsigned entries, double error, int keys) {
  struct bloom a, b, other_a, other_b;
  CHECK(ours.init2(&a, entries, error) == 0 && real.init2(&b, entries, error) == 0);
  same_answers(&a, &b, keys);
  CHECK(same_filters(&a, &b));
  /* libbloom cannot write more than 2 GiB, and a 32-bit process has no room for the copies. */
  if (a.bytes < 1u << (sizeof(void *) < 8 ? 28 : 30)) {
    files_both_ways(&a, &b);
    entries += below(2);
    CHECK(ours.init2(&other_a, entries, error) == 0 && real.init2(&other_b, entries, error) == 0);
    same_answers(&other_a, &other_b, 500);
    CHECK(ours.merge(&a, &other_a) == real.merge(&b, &other_b) && same_filters(&a, &b));
    ours.free(&other_a), real.free(&other_b);
    CHECK(ours.reset(&a) == real.reset(&b) && same_filters(&a, &b));
  }
  ours.free(&a), real.free(&b);
}

static void our_other_files(void) {
  struct bloom a, b;
  struct bloomx_params params = {.kind = BLOOMX_CLASSIC, .entries = 10, .error = 0.01, .hashes = 3, .flags = BLOOMX_SINGLE_WRITER};
  CHECK(ours.init_any(&a, &params) == 0 && ours.save(&a, "ours") == 0 && real.load(&b, "ours") == 0);
  same_answers(&a, &b, 40);
  ours.free(&a), real.free(&b);
  for (params.kind = BLOOMX_BLOCKED, params.hashes = 0; params.kind <= BLOOMX_COUNTING; params.kind++) {
    CHECK(ours.init_any(&a, &params) == 0 && ours.save(&a, "ours") == 0 && real.load(&b, "ours") == 5);
    ours.free(&a);
  }
}

static void print_to(const char *path, const struct library *library) {
  static struct bloom filter, zeroed;
  CHECK(freopen(path, "w", stdout));
  const unsigned sizes[] = {1000, 123456789, sizeof(void *) < 8 ? 400000000 : UINT_MAX};
  for (size_t i = 0; i < COUNT(sizes); i++) {
    printf("%s %d\n", library->version(), library->init2(&filter, sizes[i], 0.00123));
    library->print(&filter);
    printf("%d\n", library->merge(&filter, &zeroed));
    library->free(&filter);
    library->print(&filter);
    printf("%d\n", library->add(&filter, "key", 3));
    printf("%d\n", library->check(&filter, "key", 3));
    printf("%d\n", library->merge(&filter, &zeroed));
    printf("%d\n", library->reset(&filter));
  }
  library->print(&zeroed);
  fflush(stdout);
}

int main(int argc, char **argv) {
  CHECK(argc == 3);
  ours = open_library(argv[1]);
  real = open_library(argv[2]);
  CHECK(ours.init_any && !real.init_any);

  sizes();
  for (int round = 0; round < 300; round++) one_life(1000 + below(1 << below(20)), pow(10, -0.05 - below(round % 10 ? 80 : 750) / 10.0), 5000);
  /* Just under 2^32 bits, just over, and far past. */
  if (sizeof(void *) < 8) {
    one_life(448089843, 0.01, 300000);
  } else {
    one_life(448089842, 0.01, 300000);
    one_life(448089843, 0.01, 300000);
    one_life(1193886142, 0.01, 300000);
    one_life(700000000, 1e-6, 100000);
  }
  our_other_files();
  print_to("ours.txt", &ours);
  print_to("real.txt", &real);
  CHECK(same_files("ours.txt", "real.txt"));
  return 0;
}

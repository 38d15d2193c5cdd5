/* Prints sizes, hashes, answers and bits. tests/data/libbloom-vectors.txt is its output with the
 * real libbloom 2.0 on x86-64, and this library must print the same. */
#define LIBBLOOM_ONLY
#include "check.h"

#include <fenv.h>
#include <inttypes.h>
#include <math.h>

unsigned int murmurhash2(const void *key, int len, unsigned int seed);

static uint64_t fnv(uint64_t hash, const unsigned char *bytes, size_t len) {
  while (len--) hash = (hash ^ *bytes++) * 0x100000001b3;
  return hash;
}

/* As glibc's %a prints it. Other libraries may put more bits before the point. */
static const char *in_hex(double value) {
  static char text[32];
  uint64_t bits;
  memcpy(&bits, &value, sizeof bits);
  int len = sprintf(text, "0x1.%013" PRIx64, bits << 12 >> 12);
  while (text[len - 1] == '0') len--;
  sprintf(text + len, "p%+d", (int)(bits >> 52) - 1023);
  return text;
}

static void print_filter(unsigned entries, double error, int rounding) {
  struct bloom filter;
  unsigned char key[300];
  uint64_t random = entries, answers = 0;
  CHECK(bloom_init2(&filter, entries, error) == 0 && fesetround(rounding) == 0);
  for (int round = 0; round < 6000; round++) {
    int len = next_random(&random) % (round % 4 ? 40 : sizeof key);
    for (int i = 0; i < len; i++) key[i] = next_random(&random);
    unsigned char answer = (round % 2 ? bloom_add : bloom_check)(&filter, key, len);
    answers = fnv(answers, &answer, 1);
  }
  fesetround(FE_TONEAREST);
  printf("filter %u %g: bits %" PRIu64 " bytes %" PRIu64 " hashes %d bpe %s answers %016" PRIx64 " array %016" PRIx64 "\n", entries, error,
         (uint64_t)filter.bits, (uint64_t)filter.bytes, filter.hashes, in_hex(filter.bpe), answers, fnv(0, filter.bf, filter.bytes));
  bloom_free(&filter);
}

/* This machine's own `long double` is the oracle. */
static void check_size(unsigned entries, double error) {
  struct bloom filter;
  /* A 32-bit process may have no room for the array. */
  if (sizeof(void *) < 8 && entries * -log(error) > 2e9) return;
  CHECK(bloom_init2(&filter, entries, error) == 0);
  CHECK(filter.bits == (uint64_t)((long double)entries * filter.bpe));
  bloom_free(&filter);
}

int main(void) {
  const char *text = "The quick brown fox jumps over the lazy dog\xff\x80";
  for (int len = 0; len <= 45; len += len < 9 ? 1 : 12) printf("murmurhash2 %d: %08x\n", len, murmurhash2(text, len, 0x9747b28c));

  const unsigned sizes[] = {1000, 1024, 218793, 3000000};
  const double errors[] = {0.99, 0.5, 0.1, 0.01, 0.004, 0.003, 1e-6, 1e-15, 1e-76};
  const int roundings[] = {FE_TONEAREST, FE_UPWARD, FE_DOWNWARD, FE_TOWARDZERO, FE_TONEAREST};
  for (size_t i = 0; i < COUNT(sizes) * COUNT(errors) - 2; i++)
    print_filter(sizes[i / COUNT(errors)], errors[i % COUNT(errors)], roundings[i % COUNT(roundings)]);

  /* A product in `double` gets the first two wrong on x86-64, and an exact one the third. */
  if (!getenv("UNDER_VALGRIND")) {
    check_size(113117982, 0.01);
    check_size(19968041, 0.001);
    check_size(1193886142, 0.01);
    for (uint64_t random = 1, round = 0; round < 2000; round++) check_size(1000 + next_random(&random) % 2000000000, 1.0 / (2 + round % 97));
  }

  struct bloom filter = holding(BLOOMX_CLASSIC, 1000, 0, 1000);
  CHECK(bloom_save(&filter, "libbloom.bloom") == 0);
  bloom_free(&filter);
  return 0;
}

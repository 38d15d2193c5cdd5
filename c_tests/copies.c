/* Two copies of the library write one filter: the one that is linked, and one from `dlopen`. */
#include "sandbox.h"

#include <dlfcn.h>

enum { KEYS = 2000 };
static struct bloom filter;
static __typeof__(bloom_add) *their_add;
static int arrived;

static void *add_through_the_other_copy(void *unused) {
  meet(&arrived);
  for (uint64_t key = KEYS / 2; key < KEYS; key++) CHECK(their_add(&filter, &key, sizeof key) >= 0);
  return unused;
}

int main(int count, char **arguments) {
  void *other = dlopen(count > 1 ? arguments[1] : "", RTLD_NOW | RTLD_LOCAL);
  CHECK(other && (their_add = (__typeof__(their_add))dlsym(other, "bloom_add")) && their_add != bloom_add);
  EVERY_KIND(kind) for (int round = 0; round < repeats(100, 2000); round++) {
    pthread_t thread;
    filter = holding(kind, KEYS, 0, 0);
    CHECK(pthread_create(&thread, NULL, add_through_the_other_copy, NULL) == 0);
    meet(&arrived);
    add_range(&filter, 0, KEYS / 2);
    CHECK(pthread_join(thread, NULL) == 0 && holds_range(&filter, 0, KEYS));
    bloom_free(&filter);
  }
  return 0;
}

/* The calls that libbloom never had are good guests too. */
#include "sandbox.h"

#ifdef __linux__
#include <sys/mount.h>
#endif

static uint32_t kind_in_use;

static void *use_bloom_h(void *unused) {
  struct bloom *filter = unused, loaded;
  CHECK(bloom_save(filter, "file") == 0 && bloom_load(&loaded, "file") == 0 && holds_range(&loaded, 0, 1000));
  CHECK(bloom_merge(&loaded, filter) >= 0 && bloom_add(&loaded, "key", 3) >= 0 && bloom_reset(&loaded) == 0);
  bloom_free(&loaded);
  return NULL;
}

static struct bloom shared;
static void *use_bloom_h_on_shared(void *unused) { return use_bloom_h(&shared), unused; }

static void *use_bloom_ext_h(void *unused) {
  static unsigned char keys[600 * 200];
  static struct bloomx_key list[600];
  struct bloomx_stats stats;
  struct bloom made;
  for (size_t i = 0; i < COUNT(list); i++) list[i] = (struct bloomx_key){keys, i % 200};
  for (unsigned entries = 1000; entries <= 10000000; entries *= 10000) {
    shared = holding(kind_in_use, entries, 0, 1000);
    for (size_t len = 4; len < 200; len = 2 * len + len / 8)
      CHECK(bloomx_add_many(&shared, keys, len, 600, NULL) >= 0 && bloomx_check_many(&shared, keys, len, 600, NULL) == 600);
    CHECK(bloomx_add_keys(&shared, list, 600, NULL) >= 0 && bloomx_check_keys(&shared, list, 600, NULL) == 600);
    CHECK(bloomx_stats(&shared, &stats) == 0 && bloomx_save(&shared, "file") == 0 && bloomx_map(&made, "file") == 0);
    bloomx_intersect(&shared, &made);
    bloom_free(&made);
  }
  int planned = bloomx_plan(&(struct bloomx_params){.kind = kind_in_use, .entries = 1000000000, .error = 1e-6});
  CHECK(planned == (sizeof(size_t) == 4 ? BLOOMX_ETOOLARGE : 0));
  return unused;
}

#ifdef __linux__
static void a_failed_sync_spares_the_old_file(int error, int in_place) {
  struct bloom old = holding(BLOOMX_CLASSIC, 1000, 0, 1000), new = holding(BLOOMX_CLASSIC, 1000, 1000, 2000);
  CHECK(bloom_save(&old, "file") == 0 && (!in_place || link("file", "link") == 0));
  bar(SYS_fsync, error);
  CHECK(bloom_save(&new, "file") == 1 && errno == error && file_holds("file", 0, 1000) && files_in(".") == 1 + in_place);
}

static void a_failed_save_gives_its_blocks_back(void) {
  struct bloom old = holding(BLOOMX_CLASSIC, 1000, 0, 1000), large = holding(BLOOMX_CLASSIC, 10000000, 0, 0);
  CHECK(bloom_save(&old, "file") == 0 && link("file", "link") == 0);
  bar(SYS_write, EIO);
  CHECK(bloom_save(&large, "file") == 1 && status_of("file").st_blocks < 200);
}

/* Some systems report a conflict of locks so. */
static int conflicts_are_eacces;
#if defined(__x86_64__) && defined(__GLIBC__)
int fcntl(int file, int command, ...) {
  __builtin_va_list rest;
  __builtin_va_start(rest, command);
  int result = syscall(SYS_fcntl, file, command, __builtin_va_arg(rest, void *));
  __builtin_va_end(rest);
  if (result < 0 && errno == EAGAIN && conflicts_are_eacces) errno = EACCES;
  return result;
}
#endif

static void a_mapped_file_survives_a_save_in_place(int locked_at_first) {
  struct bloom old = holding(BLOOMX_BLOCKED, 100000, 0, 1000), small = holding(BLOOMX_BLOCKED, 1000, 0, 0), view;
  CHECK(bloom_save(&old, "file") == 0 && link("file", "link") == 0);
  int descriptors = files_in("/proc/self/fd"), locked = open("file", O_RDWR);
  CHECK((!locked_at_first || lockf(locked, F_LOCK, 0) == 0) && bloomx_map(&view, "file") == 0 && close(locked) == 0);
  CHECK(bloom_save(&small, "file") == 0 ? locked_at_first || !has_linux_extras() : errno == EBUSY);
  CHECK(holds_range(&view, 0, 1000));
  bloom_free(&view);
  CHECK(bloom_save(&small, "file") == 0 && files_in("/proc/self/fd") == descriptors);
}

static void enter_an_overlay(void) {
  CHECK(mkdir("low", 0700) == 0 && mkdir("up", 0700) == 0 && mkdir("work", 0700) == 0 && mkdir("top", 0700) == 0);
  if (unshare(CLONE_NEWNS) || mount(NULL, "/", NULL, MS_REC | MS_PRIVATE, NULL) ||
      mount("overlay", "top", "overlay", 0, "lowerdir=low,upperdir=up,workdir=work"))
    _exit(skipped("no overlayfs here"));
  CHECK(chdir("top") == 0);
}

static int mappings_with_advice(void) {
  struct bytes maps = read_file("/proc/self/smaps");
  int count = 0;
  for (size_t i = 0; i + 4 <= maps.len; i++) count += memcmp(maps.data + i, " hg ", 4) == 0;
  return count;
}

static void advice_ends_with_the_filter(void) {
  int before = mappings_with_advice();
  /* After the first, glibc serves blocks of this size from its heap. */
  for (int round = 0; round < 3; round++) EVERY_KIND(kind) {
    struct bloom filter = holding(kind, 3000000, 0, 0);
    bloom_free(&filter);
  }
  CHECK(mappings_with_advice() == before);
}
#endif

static void named_errors(void) {
  struct bloom filter = holding(BLOOMX_BLOCKED, 1000, 0, 1000), loaded;
  CHECK(bloomx_load(&filter, "absent") == BLOOMX_ESYSTEM && errno == ENOENT && bloomx_load(&filter, "") == BLOOMX_ENULL);
  CHECK(bloomx_save(&filter, "no/folder") == BLOOMX_ESYSTEM && errno == ENOENT && bloomx_save(NULL, "file") == BLOOMX_ENULL);
  CHECK(bloomx_save(&filter, "file") == 0 && bloomx_load(&loaded, "file") == 0 && holds_range(&loaded, 0, 1000));
  CHECK(truncate("file", 200) == 0 && bloomx_load(&filter, "file") == BLOOMX_ETRUNCATED && holds_range(&filter, 0, 1000));
}

static void no_float_error(uint32_t kind) {
  struct bloomx_stats stats;
  trap_float_errors();
  for (uint64_t keys = 0; keys <= 100000; keys = keys * 100 + 10) {
    struct bloom filter = holding(kind, 1000, 0, keys * 10);
    CHECK(bloomx_stats(&filter, &stats) == 0);
  }
  for (double error = 0.9; error > 1e-40; error *= error / 2)
    for (uint64_t size = 1; size < 1ull << 52; size *= 77) {
      bloomx_plan(&(struct bloomx_params){.kind = kind, .entries = size, .error = error});
      bloomx_plan(&(struct bloomx_params){.kind = kind, .bits = size, .error = error});
      bloomx_plan(&(struct bloomx_params){.kind = kind, .bits = size, .entries = 1000});
    }
}

int main(void) {
  EVERY_KIND(kind) {
    kind_in_use = kind;
    ISOLATED(on_a_stack_of(32 << 10, use_bloom_ext_h); on_a_stack_of(16 << 10, use_bloom_h_on_shared));
    ISOLATED(no_float_error(kind));
  }
  ISOLATED(named_errors());
#ifdef __linux__
  for (int i = 0; i < 4; i++) ISOLATED(a_failed_sync_spares_the_old_file(i / 2 ? EROFS : EIO, i % 2));
  ISOLATED(a_failed_save_gives_its_blocks_back());
  ISOLATED(a_mapped_file_survives_a_save_in_place(1));
  ISOLATED(conflicts_are_eacces = 1; a_mapped_file_survives_a_save_in_place(0));
  ISOLATED(enter_an_overlay(); a_mapped_file_survives_a_save_in_place(0));
  ISOLATED(advice_ends_with_the_filter());
#endif
  return 0;
}

/* Memory and disk run out. This program stands in for the libc functions that report it. */
#include "sandbox.h"

#include <sys/resource.h>

#ifndef __GLIBC__
int main(void) { return skipped("only glibc lets a program wrap its allocator"); }
#else
#ifndef O_TMPFILE
#define O_TMPFILE (020000000 | O_DIRECTORY)
#endif

void *__libc_malloc(size_t), *__libc_calloc(size_t, size_t), *__libc_realloc(void *, size_t);

/* Each counts down the calls that still succeed. Below zero, all do. */
static int allocations = -1, disk_calls = -1;
static size_t largest_allocation;
static int lacks_unnamed_files;

static int fails(int *countdown, int error) {
  if (*countdown == 0) return errno = error, 1;
  if (*countdown > 0) --*countdown;
  return 0;
}

static int allocation_fails(size_t size) {
  if (size > largest_allocation) largest_allocation = size;
  return fails(&allocations, ENOMEM);
}

void *malloc(size_t size) { return allocation_fails(size) ? NULL : __libc_malloc(size); }
void *calloc(size_t count, size_t size) { return allocation_fails(count * size) ? NULL : __libc_calloc(count, size); }
void *realloc(void *old, size_t size) { return allocation_fails(size) ? NULL : __libc_realloc(old, size); }

/* Writes are also short, as they are when a disk fills up or an array passes 2 GiB. */
ssize_t write(int file, const void *data, size_t len) {
  return file > 2 && fails(&disk_calls, ENOSPC) ? -1 : syscall(SYS_write, file, data, len < 1000 ? len : 1000);
}

int fallocate64(int file, int mode, off64_t offset, off64_t len) {
  return (void)file, (void)mode, (void)offset, (void)len, -fails(&disk_calls, ENOSPC);
}

int renameat(int from_folder, const char *from, int to_folder, const char *to) {
  return strcmp(from, to) && fails(&disk_calls, ENOSPC) ? -1 : syscall(SYS_renameat2, from_folder, from, to_folder, to, 0);
}

int open(const char *path, int flags, ...) {
  if (lacks_unnamed_files && (flags & O_TMPFILE) == O_TMPFILE) return errno = EOPNOTSUPP, -1;
  return syscall(SYS_openat, AT_FDCWD, path, flags | O_LARGEFILE, 0644);
}

/* Fails the first allocation of `call`, then the second, and so on until it succeeds. */
#define SURVIVES(code, call)                                   \
  for (int allowed = 0, result = 1; result != 0; allowed++) {  \
    struct bloom made = NULL_BLOOM_FILTER;                     \
    allocations = allowed;                                     \
    result = (call);                                           \
    allocations = -1;                                          \
    CHECK(result == 0 ? allowed > 0 : result == (code) && errno == ENOMEM && !made.ready); \
    bloom_free(&made);                                         \
  }

static int load_through_pipe(struct bloom *filter, const struct bytes *file) {
  int ends[2];
  char path[32];
  CHECK(pipe(ends) == 0);
  if (in_child()) {
    close(ends[0]);
    for (size_t sent = 0; sent < file->len;) sent += write(ends[1], file->data + sent, file->len - sent);
    _exit(0);
  }
  close(ends[1]);
  snprintf(path, sizeof path, "/proc/self/fd/%d", ends[0]);
  int code = bloom_load(filter, path);
  close(ends[0]);
  wait(NULL);
  return code;
}

static void without_memory(uint32_t kind) {
  struct bloomx_params params = {.kind = kind, .entries = 1000, .error = 0.01};
  struct bloom filter = holding(kind, 600000, 0, 1000), view;
  /* A signal handler may save, so a save must not call the allocator at all. */
  allocations = 1;
  CHECK(bloom_save(&filter, "file") == 0 && bloom_save(&filter, "file") == 0 && allocations == 1);
  allocations = -1;
  struct bytes file = read_file("file");
  SURVIVES(1, bloom_init2(&made, 1000, 0.01));
  SURVIVES(10, bloom_load(&made, "file"));
  SURVIVES(10, load_through_pipe(&made, &file));
  SURVIVES(BLOOMX_ENOMEM, bloomx_init(&made, &params));
  SURVIVES(BLOOMX_ENOMEM, bloomx_copy(&made, &filter));
  SURVIVES(BLOOMX_ENOMEM, bloomx_deserialize(&made, file.data, file.len));

  /* The rest needs no allocation at all. */
  static unsigned char memory[8000];
  struct bloomx_stats stats;
  allocations = 0;
  CHECK(bloomx_plan(&params) == 0 && bloomx_stats(&filter, &stats) == 0 && bloomx_add_many(&filter, memory, 8, 1000, NULL) > 0);
  CHECK(bloomx_serialize(&filter, file.data, file.len) > 0 && bloomx_view(&view, file.data, file.len) == 0);
  CHECK(bloom_merge(&filter, &view) == 0 && bloomx_intersect(&filter, &view) == 0 && bloomx_map(&view, "file") == 0);
  bloom_free(&view);
  CHECK(bloomx_init_in(&view, &params, memory, sizeof memory) == 0 && bloom_add(&view, "key", 3) == 0);
  allocations = -1;
  free(file.data);
  bloom_free(&filter);
}

static void a_filter_that_cannot_grow_loses_nothing(void) {
  struct bloom filter = holding(BLOOMX_GROWING, 1, 0, 0);
  struct bloomx_stats stats;
  allocations = 0;
  add_range(&filter, 0, 5000);
  allocations = -1;
  CHECK(holds_range(&filter, 0, 5000) && bloomx_stats(&filter, &stats) == 0 && stats.error > 0.1 && stats.overfull);
  add_range(&filter, 5000, 10000);
  CHECK(holds_range(&filter, 0, 10000) && bloomx_stats(&filter, &stats) == 0 && stats.bytes > 2 * filter.bytes);
  bloom_free(&filter);
}

static void a_counting_filter_that_cannot_grow_loses_nothing(void) {
  struct bloom filter = holding(BLOOMX_COUNTING, 1000, 0, 0);
  allocations = 0;
  add_range(&filter, 0, 5000);
  allocations = -1;
  add_range(&filter, 5000, 10000);
  for (uint64_t key = 0; key < 10000; key++) CHECK(bloomx_remove(&filter, &key, sizeof key) == 1);
  CHECK(bloom_check(&filter, "key", 3) == 0);
  bloom_free(&filter);
}

static void a_huge_claim_reserves_nothing(void) {
  struct bloom filter = holding(BLOOMX_CLASSIC, 1000, 0, 0);
  uint64_t claim = 1ull << (sizeof(void *) < 8 ? 30 : 36);
  CHECK(bloom_save(&filter, "file") == 0);
  bloom_free(&filter);
  struct bytes file = read_file("file");
  memcpy(file.data + BYTES_AT, &claim, sizeof claim);
  write_file("file", file.data, file.len);
  largest_allocation = 0;
  if (in_child()) {
    CHECK(setrlimit(RLIMIT_AS, &(struct rlimit){1 << 30, 1 << 30}) == 0);
    CHECK(bloom_load(&filter, "file") == 11 && load_through_pipe(&filter, &file) == 11);
    CHECK(bloomx_deserialize(&filter, file.data, file.len) == BLOOMX_ETRUNCATED && bloomx_map(&filter, "file") == BLOOMX_ETRUNCATED);
    _exit(largest_allocation > 1 << 20);
  }
  wait_for_child();
  free(file.data);
}

static void on_a_full_disk(uint32_t kind) {
  struct bloom old = holding(kind, 1000, 0, 1000), new = holding(kind, 5000, 1000, 2000);
  CHECK(bloom_save(&old, "file") == 0);
  int allowed = 0;
  for (; disk_calls = allowed, bloom_save(&new, "file") != 0; allowed++) {
    disk_calls = -1;
    CHECK(errno == ENOSPC && file_holds("file", 0, 1000) && files_in(".") == 1);
  }
  disk_calls = -1;
  CHECK(allowed > 5 && file_holds("file", 1000, 2000) && files_in(".") == 1);

  /* In place, the space is claimed before anything changes; a later failure leaves a file that is refused. */
  CHECK(bloom_save(&old, "file") == 0 && link("file", "link") == 0);
  disk_calls = 0;
  CHECK(bloom_save(&new, "file") == 1 && errno == ENOSPC && file_holds("file", 0, 1000));
  disk_calls = 3;
  struct bloom torn;
  CHECK(bloom_save(&new, "file") == 1 && bloom_load(&torn, "file") > 0);
  disk_calls = -1;

  /* Past a size limit, the kernel would kill the process with SIGXFSZ. */
  CHECK(bloom_save(&old, "file") == 0);
  if (in_child()) {
    CHECK(setrlimit(RLIMIT_FSIZE, &(struct rlimit){5000, 5000}) == 0);
    CHECK(bloom_save(&new, "file") == 1 && errno == EFBIG && unlink("link") == 0);
    CHECK(bloom_save(&new, "file") == 1 && errno == EFBIG && bloom_save(&new, "other") == 1);
    _exit(0);
  }
  wait_for_child();
  CHECK(file_holds("file", 0, 1000) && files_in(".") == 1);
  bloom_free(&old), bloom_free(&new);
}

int main(void) {
  a_huge_claim_reserves_nothing();
  a_filter_that_cannot_grow_loses_nothing();
  a_counting_filter_that_cannot_grow_loses_nothing();
  EACH_KIND(kind) {
    without_memory(kind);
    for (lacks_unnamed_files = 0; lacks_unnamed_files < 2; lacks_unnamed_files++) on_a_full_disk(kind);
  }
  return 0;
}
#endif

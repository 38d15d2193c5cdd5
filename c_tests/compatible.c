/* What programs rely on in libbloom 2.0. `make test-differential` runs this on the real library too. */
#define LIBBLOOM_ONLY
#include "check.h"

#include <limits.h>
#include <stddef.h>
#ifndef _WIN32
#include <sys/file.h>
#include <sys/mman.h>
#endif

static void basics(void) {
  struct bloom filter = NULL_BLOOM_FILTER;
  CHECK(sizeof filter == 64 && offsetof(struct bloom, bf) == 56 && strcmp(bloom_version(), "2.0") == 0);
  CHECK(bloom_init2(&filter, 999, 0.01) == 1 && bloom_init2(&filter, 1000, 0) == 1 && bloom_init2(&filter, 1000, 1) == 1);

  memset(&filter, 0xff, sizeof filter);
  CHECK(bloom_init(&filter, 1000, 0.01) == 0);
  CHECK(filter.entries == 1000 && filter.bits == 9585 && filter.bytes == 1199 && filter.hashes == 7 && filter.error == 0.01);
  CHECK(filter.ready == 1 && filter.major == 2 && filter.minor == 0 && filter.bpe > 9.585 && filter.bpe < 9.586);
  CHECK(bloom_check(&filter, "key", 3) == 0 && bloom_add(&filter, "key", 3) == 0 && bloom_add(&filter, "key", 3) == 1);
  CHECK(bloom_add(&filter, NULL, 0) == 0 && bloom_check(&filter, "", 0) == 1);
  CHECK(bloom_merge(&filter, &filter) == 0 && bloom_check(&filter, "key", 3) == 1);
  CHECK(bloom_reset(&filter) == 0 && bloom_check(&filter, "key", 3) == 0);

  bloom_free(&filter);
  bloom_free(&filter);
  CHECK(filter.ready == 0 && filter.bytes == 1199 && bloom_reset(&filter) == 1);
  CHECK(bloom_check(&filter, "key", 3) == -1 && bloom_add(&filter, "key", 3) == -1 && bloom_merge(&filter, &filter) == -1);
}

static void the_array_is_the_programs_to_replace(void) {
  struct bloom filter = holding(BLOOMX_CLASSIC, 1000, 0, 1000), other = holding(BLOOMX_CLASSIC, 1000, 0, 0);
  memcpy(other.bf, filter.bf, filter.bytes);
  CHECK(holds_range(&other, 0, 1000));

  free(other.bf);
  CHECK((other.bf = malloc(other.bytes)));
  memcpy(other.bf, filter.bf, filter.bytes);
  struct bloom copy = other;
  CHECK(holds_range(&copy, 0, 1000));
  bloom_free(&copy);

  free(filter.bf);
  filter.bf = NULL;
  bloom_free(&filter);
}

#ifndef _WIN32
/* The array touches a forbidden page, first with its end and then with its start. */
static void built_by_hand(unsigned long bits, unsigned char hashes) {
  size_t page = sysconf(_SC_PAGESIZE), bytes = (bits + 7) / 8;
  unsigned char *pages = mmap(NULL, 3 * page, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  CHECK(pages != MAP_FAILED && mprotect(pages + page, page, PROT_READ | PROT_WRITE) == 0);
  struct bloom zeroed = NULL_BLOOM_FILTER, reused = holding(BLOOMX_CLASSIC, 5000, 0, 10);
  free(reused.bf);
  zeroed.bf = pages + 2 * page - bytes;
  reused.bf = pages + page;
  zeroed.bits = reused.bits = bits;
  zeroed.bytes = reused.bytes = bytes;
  zeroed.hashes = reused.hashes = hashes;
  zeroed.ready = 1;

  add_range(&zeroed, 0, 100);
  add_range(&reused, 0, 100);
  CHECK(holds_range(&zeroed, 0, 100) && memcmp(zeroed.bf, reused.bf, bytes) == 0);

  struct bloom twin = zeroed;
  twin.bf = reused.bf;
  CHECK(bloom_reset(&zeroed) == 0 && bloom_merge(&zeroed, &twin) == 0 && memcmp(zeroed.bf, reused.bf, bytes) == 0);
  munmap(pages, 3 * page);
}
#endif

static void load_codes(void) {
  struct bloom filter = holding(BLOOMX_CLASSIC, 1000, 0, 1000), loaded;
  CHECK(bloom_save(NULL, NULL) == 1 && bloom_save(&filter, "") == 1 && bloom_save(&filter, "no/folder") == 1 && errno == ENOENT);
  CHECK(bloom_save(&filter, "filter") == 0 && file_holds("filter", 0, 1000));
  CHECK(bloom_load(NULL, NULL) == 1 && bloom_load(&loaded, "") == 1 && bloom_load(NULL, "filter") == 2);
  CHECK(bloom_load(&loaded, "absent") == 3 && errno == ENOENT);
#ifndef _WIN32
  CHECK(bloom_load(&loaded, ".") == 4 && errno == EISDIR);
#endif

  struct bytes file = read_file("filter");
  for (size_t len = 0; len < 100; len++) {
    write_file("changed", file.data, len);
    CHECK(bloom_load(&loaded, "changed") == (len < 9 ? 4 : len < 11 ? 6 : len < ARRAY_AT ? 8 : 11) && !loaded.ready);
  }
  const int offsets_and_codes[][2] = {{0, 5}, {8, 5}, {9, 7}, {MAJOR_AT, 9}};
  for (size_t i = 0; i < COUNT(offsets_and_codes); i++) {
    file.data[offsets_and_codes[i][0]] ^= 1;
    write_file("changed", file.data, file.len);
    file.data[offsets_and_codes[i][0]] ^= 1;
    CHECK(bloom_load(&loaded, "changed") == offsets_and_codes[i][1]);
  }
  CHECK(truncate("filter", file.len + 100) == 0 && file_holds("filter", 0, 1000));
  free(file.data);

  filter.major = 1;
  CHECK(bloom_save(&filter, "filter") == 0 && bloom_load(&loaded, "filter") == 9);
  bloom_free(&filter);
}

#ifndef _WIN32
static void save_targets(void) {
  struct bloom old = holding(BLOOMX_CLASSIC, 1000, 0, 1000), new = holding(BLOOMX_CLASSIC, 1000, 1000, 2000);
  umask(027);
  CHECK(bloom_save(&old, "file") == 0 && (status_of("file").st_mode & 07777) == 0640);

  CHECK(chmod("file", 0606) == 0 && (geteuid() != 0 || chown("file", 12, 34) == 0));
  struct stat before = status_of("file");
  CHECK(mkdir("folder", 0755) == 0 && symlink("../file", "folder/link") == 0 && symlink("folder/link", "chain") == 0);
  CHECK(bloom_save(&new, "chain") == 0 && file_holds("file", 1000, 2000));
  struct stat after = status_of("file");
  CHECK(after.st_mode == before.st_mode && after.st_uid == before.st_uid && after.st_gid == before.st_gid);

  CHECK(symlink("made", "dangling") == 0 && bloom_save(&old, "dangling") == 0 && file_holds("made", 0, 1000));
  CHECK(link("file", "second name") == 0 && bloom_save(&old, "file") == 0 && file_holds("second name", 0, 1000));
  int locked = open("file", O_RDWR);
  CHECK(flock(locked, LOCK_EX) == 0 && lockf(locked, F_LOCK, 0) == 0 && bloom_save(&new, "file") == 0 && close(locked) == 0);
  CHECK(bloom_save(&old, "/dev/null") == 0 && (access("/dev/full", F_OK) || (bloom_save(&old, "/dev/full") == 1 && errno == ENOSPC)));
  CHECK(bloom_save(&old, "folder") == 1 && errno == EISDIR);

  char path[256] = {0};
  memset(path, 'n', sizeof path - 1);
  CHECK(bloom_save(&old, path) == 0 && bloom_save(&new, path) == 0 && file_holds(path, 1000, 2000));

  int held = open("held", O_RDWR | O_CREAT, 0600);
  snprintf(path, sizeof path, "/dev/fd/%d", held);
  CHECK(bloom_save(&old, path) == 0 && file_holds(path, 0, 1000) && close(held) == 0);

  CHECK(mkfifo("fifo", 0600) == 0);
  if (in_child()) _exit(bloom_save(&old, "fifo"));
  struct bytes piped = read_file("fifo");
  wait_for_child();
  write_file("piped", piped.data, piped.len);
  CHECK(piped.len == ARRAY_AT + old.bytes && file_holds("piped", 0, 1000));
  free(piped.data);

  CHECK(bloom_save(&old, "folder/writable") == 0 && chmod("folder/writable", 0666) == 0 && chmod("folder", 0555) == 0);
  CHECK(bloom_save(&old, "read-only") == 0 && chmod("read-only", 0444) == 0);
  CHECK(bloom_save(&old, "not mine") == 0 && chmod("not mine", 0666) == 0 && chmod(".", 0777) == 0);
  if (in_child()) {
    stop_being_root();
    CHECK(bloom_save(&new, "folder/writable") == 0 && bloom_save(&new, "not mine") == 0);
    CHECK(bloom_save(&new, "read-only") == 1 && errno == EACCES);
    _exit(0);
  }
  wait_for_child();
  CHECK(file_holds("folder/writable", 1000, 2000) && file_holds("read-only", 0, 1000));
  CHECK(file_holds("not mine", 1000, 2000) && status_of("not mine").st_uid == geteuid() && chmod("folder", 0755) == 0);
  bloom_free(&old);
  bloom_free(&new);
}
#endif

int main(void) {
  basics();
  the_array_is_the_programs_to_replace();
  load_codes();
#ifndef _WIN32
  const unsigned long sizes[] = {1, 7, 8, 9, 255, 1001, 4096, 16001};
  const unsigned char hashes[] = {1, 3, 8, 9, 255};
  for (size_t i = 0; i < COUNT(sizes) * COUNT(hashes); i++) built_by_hand(sizes[i / COUNT(hashes)], hashes[i % COUNT(hashes)]);
  save_targets();
#endif
  return 0;
}

/* What the C tests share. Each runs in an empty folder of its own, and exits with 0 if all is well. */
#ifndef CHECK_H
#define CHECK_H

#define _GNU_SOURCE
#ifndef __LP64__
#define _FILE_OFFSET_BITS 64
#endif
#include <errno.h>
#include <fcntl.h>
#include <sched.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#ifdef _WIN32
#define WIN32_LEAN_AND_MEAN
#include <windows.h>
#define link(old, new) (CreateHardLinkA(new, old, NULL) ? 0 : -1)
#else
#include <sys/wait.h>
#endif

#include "bloom_ext.h"

#define CHECK(condition)                                                                      \
  do {                                                                                        \
    if (!(condition)) {                                                                       \
      fprintf(stderr, "%s:%d: failed: %s (errno %d)\n", __FILE__, __LINE__, #condition, errno); \
      fflush(stderr);                                                                         \
      _exit(1);                                                                               \
    }                                                                                         \
  } while (0)

#define COUNT(array) (sizeof(array) / sizeof *(array))
/* Stands for a window with a span, in `holding`. */
enum { TIMED = BLOOMX_WINDOW + 1 };
#define EVERY_KIND(kind) for (uint32_t kind = BLOOMX_BLOCKED; kind <= BLOOMX_WINDOW; kind++)
/* Those of a fixed size that forget nothing. */
#define EACH_KIND(kind) for (uint32_t kind = BLOOMX_BLOCKED; kind <= BLOOMX_CLASSIC; kind++)
static const char *const KIND_NAMES[] __attribute__((unused)) = {"blocked", "counting", "classic", "growing", "window"};

/* The test runner shows this line. Returns 0. */
static inline int skipped(const char *why) { return fprintf(stderr, "skipped: %s\n", why), 0; }

/* Whether the library uses more than plain POSIX. */
static inline int has_linux_extras(void) {
#ifdef __linux__
  return !getenv("BLOOM_PLAIN_POSIX");
#endif
  return 0;
}

/* How often a case runs. `make test-long` sets the variable. */
static inline int repeats(int usually, int in_a_long_run) { return getenv("BLOOM_LONG") ? in_a_long_run : usually; }

/* Returns once two threads or processes have called it. */
static inline void meet(int *arrived) {
  int mine = __atomic_fetch_add(arrived, 1, __ATOMIC_SEQ_CST);
  for (int spins = 0; __atomic_load_n(arrived, __ATOMIC_SEQ_CST) <= (mine | 1); spins++)
    if (spins > 1000) sched_yield();
}

/* Where the fields of a classic file lie. */
enum { BITS_AT = 19, BYTES_AT = 27, HASHES_AT = 35, READY_AT = 51, MAJOR_AT = 52, SEAL_AT = 67, ARRAY_AT = 75 };

static inline void add_range(struct bloom *filter, uint64_t first, uint64_t end) {
  for (uint64_t key = first; key < end; key++) CHECK(bloom_add(filter, &key, sizeof key) >= 0);
}

static inline int holds_range(struct bloom *filter, uint64_t first, uint64_t end) {
  for (uint64_t key = first; key < end; key++)
    if (bloom_check(filter, &key, sizeof key) != 1) return 0;
  return 1;
}

/* A filter at 1% that holds the keys from `first` to before `end`. */
static inline struct bloom holding(uint32_t kind, unsigned entries, uint64_t first, uint64_t end) {
  struct bloom filter;
#ifndef LIBBLOOM_ONLY
  int (*const inits[])(struct bloom *, uint64_t, double) = {bloomx_init_blocked, bloomx_init_counting, NULL, bloomx_init_growing, bloomx_init_window};
  if (kind == TIMED) CHECK(bloomx_init_timed(&filter, entries, 0.01, 3) == 0);
  else if (kind != BLOOMX_CLASSIC) CHECK(inits[kind](&filter, entries, 0.01) == 0);
#endif
  if (kind == BLOOMX_CLASSIC) CHECK(bloom_init2(&filter, entries, 0.01) == 0);
  add_range(&filter, first, end);
  return filter;
}

static inline int file_holds(char *path, uint64_t first, uint64_t end) {
  struct bloom filter;
  if (bloom_load(&filter, path) != 0) return 0;
  int holds = holds_range(&filter, first, end);
  bloom_free(&filter);
  return holds;
}

static inline struct stat status_of(const char *path) {
  struct stat status;
  CHECK(stat(path, &status) == 0);
  return status;
}

struct bytes {
  unsigned char *data;
  size_t len;
};

static inline struct bytes read_file(const char *path) {
  struct bytes bytes = {NULL, 0};
  FILE *file = fopen(path, "rb");
  CHECK(file);
  for (size_t room = 4096; !feof(file); room *= 2) {
    CHECK((bytes.data = realloc(bytes.data, room)));
    bytes.len += fread(bytes.data + bytes.len, 1, room - bytes.len, file);
  }
  fclose(file);
  return bytes;
}

static inline void write_file(const char *path, const void *data, size_t len) {
  FILE *file = fopen(path, "wb");
  CHECK(file && fwrite(data, 1, len, file) == len && fclose(file) == 0);
}

static inline int same_files(const char *one, const char *other) {
  struct bytes a = read_file(one), b = read_file(other);
  int same = a.len == b.len && memcmp(a.data, b.data, a.len) == 0;
  free(a.data), free(b.data);
  return same;
}

#ifndef _WIN32
/* `if (in_child()) { ...; _exit(0); }`, and later `wait_for_child()`. */
static inline int in_child(void) {
  fflush(NULL);
  pid_t child = fork();
  CHECK(child >= 0);
  return child == 0;
}

static inline void wait_for_child(void) {
  int status;
  CHECK(wait(&status) > 0 && WIFEXITED(status) && WEXITSTATUS(status) == 0);
}

/* Permissions do not bind root. */
static inline void stop_being_root(void) {
  if (geteuid() == 0) CHECK(setgid(65534) == 0 && setuid(65534) == 0);
}
#endif

/* SplitMix64. */
static inline uint64_t next_random(uint64_t *state) {
  uint64_t value = *state += 0x9e3779b97f4a7c15;
  value = (value ^ value >> 30) * 0xbf58476d1ce4e5b9;
  value = (value ^ value >> 27) * 0x94d049bb133111eb;
  return value ^ value >> 31;
}

#endif

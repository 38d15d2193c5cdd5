/* What the examples share. */
#ifndef EXAMPLE_H
#define EXAMPLE_H

#define _DEFAULT_SOURCE
#include <bloom_ext.h>
#include <stdio.h>
#include <stdlib.h>
#include <time.h>

static inline void fail(const char *what, const char *why) {
  fprintf(stderr, "%s: %s\n", what, why);
  exit(1);
}

/* Passes on the result of a bloomx_ call, unless it is an error. */
#define MUST(call) must(#call, call)

static inline int64_t must(const char *call, int64_t result) {
  if (result < 0) fail(call, bloomx_strerror((int)result));
  return result;
}

static inline void *resize(void *memory, size_t bytes) {
  if (!(memory = realloc(memory, bytes))) fail("realloc", "out of memory");
  return memory;
}

static inline double nanoseconds(void) {
  struct timespec now;
  clock_gettime(CLOCK_MONOTONIC, &now);
  return now.tv_sec * 1e9 + now.tv_nsec;
}

static inline double parse_number(const char *text, double least, double most) {
  char *end;
  double value = strtod(text, &end);
  if (end == text || *end || !(value >= least && value <= most)) fail(text, "not a number in range");
  return value;
}

#endif

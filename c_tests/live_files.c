/* A file that has been live is whole or refused, whoever else uses it. */
#include "sandbox.h"

#include <signal.h>
#include <sys/mman.h>
#ifdef __linux__
#include <sys/mount.h>
#include <sys/vfs.h>
#endif

static const struct bloomx_params PARAMS = {.entries = 100000, .error = 0.01};
static struct bloom live, other;

static int is_verified(struct bloom *filter) {
  struct bloomx_stats stats;
  CHECK(bloomx_stats(filter, &stats) == 0);
  return stats.verified;
}

static int is_sealed(const char *path) {
  CHECK(bloomx_load(&other, path) == 0);
  int verified = is_verified(&other);
  return bloom_free(&other), verified;
}

static void flip_a_bit(const char *path) {
  struct bytes file = read_file(path);
  file.data[5000] ^= 1;
  write_file(path, file.data, file.len);
}

static void the_last_close_seals_and_the_first_open_verifies(void) {
  struct bloom second;
  CHECK(mkdir("away", 0700) == 0 && bloomx_open(&live, "file", &PARAMS) == 0 && bloomx_open(&second, "file", NULL) == 0);
  add_range(&live, 0, 1000), bloom_free(&live);
  if (in_child()) bloom_free(&second), _exit(0);
  wait_for_child();
  CHECK(!is_sealed("file") && chdir("away") == 0);
  add_range(&second, 1000, 2000), bloom_free(&second);
  CHECK(chdir("..") == 0 && is_sealed("file") && bloomx_open(&live, "file", NULL) == 0 && is_verified(&live) && holds_range(&live, 0, 2000));
  bloom_free(&live), flip_a_bit("file");
  CHECK(bloomx_open(&live, "file", NULL) == BLOOMX_EDAMAGED && bloomx_load(&live, "file") == BLOOMX_EDAMAGED);

  CHECK(bloomx_open(&live, "file", &(struct bloomx_params){.flags = BLOOMX_NO_CHECKSUM}) == 0 && !is_verified(&live));
  bloom_free(&live);
  CHECK(!is_sealed("file") && bloomx_open(&live, "file", NULL) == 0 && !is_verified(&live));
  CHECK(bloomx_copy(&second, &live) == 0 && !is_verified(&second));
}

static void a_verified_view_never_changes(void) {
  struct bloom filter = holding(BLOOMX_BLOCKED, 100000, 0, 1000);
  CHECK(bloom_save(&filter, "file") == 0 && bloomx_map(&other, "file") == 0 && is_verified(&other));
  CHECK(bloomx_open(&live, "file", NULL) == 0 ? bloom_add(&live, "key", 3) == 0 : errno == EBUSY);
  CHECK(bloom_check(&other, "key", 3) == 0);
}

static void a_programs_lock_hides_no_live_filter(void) {
  struct bloom small = holding(BLOOMX_BLOCKED, 1000, 0, 0);
  int ready[2];
  char byte;
  CHECK(pipe(ready) == 0 && bloomx_open(&live, "file", &PARAMS) == 0);
  bloom_free(&live);
  pid_t locker = fork();
  if (locker == 0) {
    CHECK(fcntl(open("file", O_RDONLY), F_SETLK, &(struct flock){.l_type = F_RDLCK}) == 0 && write(ready[1], "", 1) == 1);
    for (alarm(60);;) pause();
  }
  CHECK(read(ready[0], &byte, 1) == 1 && bloomx_open(&live, "file", NULL) == 0);
  add_range(&live, 0, 1000);
  CHECK(bloom_save(&small, "file") == 1 && errno == EBUSY && holds_range(&live, 0, 1000) && kill(locker, SIGKILL) == 0);
}

static void a_growing_filter_is_never_live(void) {
  struct bloom filter = holding(BLOOMX_GROWING, 1000, 0, 100);
  static unsigned char stored[8192];
  int64_t len = bloomx_serialize(&filter, stored, sizeof stored);
  memcpy(stored + 124, "LIVE", 4);
  CHECK(bloomx_deserialize(&other, stored, len) == BLOOMX_EDAMAGED);
}

/* Every filter that a step stores has the keys below 2,000, so every read that succeeds must find them. */
static void take_random_steps(uint64_t seed, struct bloom *stock) {
  for (;;) {
    int code, step = next_random(&seed) % 5;
    struct bloom filter;
    if (step == 0) code = bloomx_save(&stock[next_random(&seed) % 2], "file");
    else code = step == 1 ? bloomx_load(&filter, "file") : step == 2 ? bloomx_map(&filter, "file") : bloomx_open(&filter, "file", NULL);
    if (step == 0 || code != 0) continue;
    if (step >= 3) add_range(&filter, seed % 50000, seed % 50000 + 20);
    CHECK(holds_range(&filter, 0, 2000));
    bloom_free(&filter);
  }
}

static void processes_mix_all_calls_and_are_killed(uint32_t kind, int in_place) {
  struct bloom stock[] = {holding(kind, 100000, 0, 2000), holding(kind, 30000, 0, 2000)};
  pid_t workers[4] = {0};
  uint64_t random = 22;
  CHECK(bloom_save(stock, "file") == 0 && (!in_place || link("file", "link") == 0));
  for (int round = 0, rounds = repeats(60, 600); round < rounds + 4; round++) {
    int status, which = round % 4;
    if (workers[which]) CHECK(kill(workers[which], SIGKILL) == 0 && waitpid(workers[which], &status, 0) > 0 && WIFSIGNALED(status) && WTERMSIG(status) == SIGKILL);
    if (round < rounds && (workers[which] = fork()) == 0) alarm(60), take_random_steps(round, stock);
    usleep(next_random(&random) % 6000);
  }
  /* Only a kill during a save in place may leave a file that is refused. */
  CHECK(in_place || file_holds("file", 0, 2000));
  CHECK(bloom_save(stock, "file") == 0 && bloomx_open(&live, "file", NULL) == 0 && holds_range(&live, 0, 2000));
}

#ifdef __linux__
static void creation_needs_no_hard_link(void) {
#ifdef SYS_link
  bar(SYS_link, EPERM);
#endif
  bar(SYS_linkat, EPERM);
  CHECK(bloomx_open(&live, "file", &PARAMS) == 0 && files_in(".") == 1);
}

static void a_hole_on_a_full_tmpfs_raises_no_signal(void) {
  static char page[4096];
  if (mkdir("small", 0700) || unshare(CLONE_NEWNS) || mount(NULL, "/", NULL, MS_REC | MS_PRIVATE, NULL) || mount("tmpfs", "small", "tmpfs", 0, "size=256k"))
    _exit(skipped("no tmpfs of our own here"));
  struct bloom empty = holding(BLOOMX_BLOCKED, 100000, 0, 0);
  CHECK(chdir("small") == 0 && bloom_save(&empty, "file") == 0 && fallocate(open("file", O_RDWR), 3, 8192, sizeof page) == 0);
  for (int filler = open("filler", O_WRONLY | O_CREAT, 0600); write(filler, page, sizeof page) > 0;) {}
  CHECK(bloomx_open(&live, "file", NULL) == BLOOMX_ESYSTEM && errno == ENOSPC && bloomx_map(&other, "file") == 0);
  CHECK(!holds_range(&other, 0, 1));
}

static void a_live_file_asks_for_no_huge_pages(void) {
  struct statfs folder;
  if (statfs(".", &folder) || folder.f_type == 0x01021994) _exit(skipped("tmpfs has no disk to spare"));
  CHECK(bloomx_open(&live, "file", &(struct bloomx_params){.entries = 3000000, .error = 0.01}) == 0);
  struct bytes maps = read_file("/proc/self/smaps");
  /* The flags of a mapping are the last line of its entry. An emulator may show other mappings, or none. */
  char *end = (char *)maps.data + maps.len, *entry = memmem(maps.data, maps.len, "/file\n", 6);
  char *flags = entry ? memmem(entry, end - entry, "VmFlags:", 8) : NULL;
  if (!flags) _exit(skipped("the mapping is not listed"));
  CHECK(!memmem(flags, (char *)memchr(flags, '\n', end - flags) - flags, " hg", 3));
}

#if defined(__x86_64__) && defined(__GLIBC__)
static int pretends_nfs;

int fstatfs64(int file, struct statfs64 *status) {
  int result = syscall(SYS_fstatfs, file, status);
  if (pretends_nfs) status->f_type = 0x6969;
  return result;
}

static void a_network_file_system_admits_one_opener(void) {
  pretends_nfs = 1;
  CHECK(bloomx_open(&live, "file", &PARAMS) == 0 && bloomx_open(&other, "file", NULL) == BLOOMX_ESYSTEM && errno == EBUSY);
  bloom_free(&live);
  CHECK(bloomx_open(&other, "file", NULL) == 0 && is_verified(&other));
}

/* The list in docs/storage.md, and what the C library's allocator and the end of this test need. */
static void only_the_documented_calls_are_made(void) {
  const long calls[] = {SYS_open, SYS_openat, SYS_close, SYS_read, SYS_write, SYS_lseek, SYS_stat, SYS_lstat, SYS_fstat, 262 /* newfstatat */,
                        332 /* statx */, SYS_fstatfs, SYS_readlinkat, SYS_getcwd, SYS_fcntl, SYS_flock, SYS_fallocate, SYS_ftruncate, SYS_fsync,
                        SYS_msync, SYS_fchmod, SYS_link, SYS_linkat, SYS_renameat, SYS_unlink, SYS_listxattr, SYS_getxattr, SYS_fsetxattr,
                        SYS_fremovexattr, SYS_mmap, SYS_munmap, SYS_madvise, SYS_getpid, SYS_kill, SYS_getrlimit, SYS_prlimit64,
                        SYS_rt_sigprocmask, SYS_nanosleep, SYS_clock_nanosleep, SYS_brk, SYS_exit_group};
  struct bloom filter = holding(BLOOMX_BLOCKED, 100000, 0, 1000);
  CHECK(bloom_save(&filter, "theirs") == 0 && (geteuid() != 0 || chown("theirs", 0, 34) == 0));
  filter_calls(calls, COUNT(calls), ALLOW, KILL_PROCESS);
  CHECK(bloom_save(&filter, "theirs") == 0 && bloom_save(&filter, "file") == 0 && bloom_save(&filter, "file") == 0);
  CHECK(file_holds("theirs", 0, 1000) && bloomx_map(&other, "file") == 0 && bloomx_open(&live, "new", &PARAMS) == 0 && bloomx_sync(&live) == 0);
  bloom_free(&live), bloom_free(&other);
}
#endif
#endif

int main(void) {
  ISOLATED(the_last_close_seals_and_the_first_open_verifies());
  ISOLATED(a_verified_view_never_changes());
  ISOLATED(a_growing_filter_is_never_live());
  for (int i = 0; i < (has_linux_extras() ? 4 : 2); i++) ISOLATED(processes_mix_all_calls_and_are_killed(i % 2, i / 2));
  if (!has_linux_extras()) return 0;
  ISOLATED(a_programs_lock_hides_no_live_filter());
#ifdef __linux__
  ISOLATED(creation_needs_no_hard_link());
  ISOLATED(a_hole_on_a_full_tmpfs_raises_no_signal());
  ISOLATED(a_live_file_asks_for_no_huge_pages());
#if defined(__x86_64__) && defined(__GLIBC__)
  ISOLATED(a_network_file_system_admits_one_opener());
  ISOLATED(only_the_documented_calls_are_made());
#endif
#endif
  return 0;
}

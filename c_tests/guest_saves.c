/* Saves that work in libbloom 2.0 work here. `make test-differential` runs this on that library too. */
#define LIBBLOOM_ONLY
#include "sandbox.h"

#include <pthread.h>
#include <signal.h>
#include <sys/file.h>
#include <sys/ioctl.h>
#include <sys/resource.h>

static struct bloom old, new;

/* Over an old file and to a new one, with no litter. */
static void both_saves_work(void) {
  CHECK(bloom_save(&new, "old") == 0 && bloom_save(&new, "new") == 0 && bloom_save(&new, "new") == 0);
  CHECK(file_holds("old", 1000, 2000) && file_holds("new", 1000, 2000) && files_in(".") == 2);
}

static void with_one_spare_descriptor(void) {
  CHECK(bloom_save(&old, "old") == 0 && setrlimit(RLIMIT_NOFILE, &(struct rlimit){64, 64}) == 0);
  while (dup(2) >= 0) {}
  close(20);
  both_saves_work();
}

#ifdef __linux__
static void where_calls_are_barred(const long *calls, int error) {
  CHECK(bloom_save(&old, "old") == 0);
  for (; *calls; calls++) bar(*calls, error);
  both_saves_work();
}

static void in_an_append_only_folder(void) {
  int folder = open(".", O_RDONLY), flags = 0;
  const int get_flags = _IOR('f', 1, long), set_flags = _IOW('f', 2, long), append_only = 0x20;
  CHECK(bloom_save(&old, "old") == 0);
  if (ioctl(folder, get_flags & 0xffffffffu, &flags) || ioctl(folder, set_flags, &(int){flags | append_only})) _exit(skipped("no append-only folders here"));
  if (in_child()) both_saves_work(), _exit(0);
  int status;
  wait(&status);
  CHECK(ioctl(folder, set_flags, &flags) == 0 && status == 0);
}
#endif

static void a_locked_file_keeps_its_inode(int with_flock, int load_first) {
  struct bloom loaded;
  CHECK(bloom_save(&old, "file") == 0);
  ino_t inode = status_of("file").st_ino;
  int locked = open("file", O_RDWR);
  CHECK((with_flock ? flock(locked, LOCK_EX) : lockf(locked, F_LOCK, 0)) == 0);
  CHECK(!load_first || bloom_load(&loaded, "file") == 0);
  CHECK(bloom_save(&new, "file") == 0 && status_of("file").st_ino == inode && file_holds("file", 1000, 2000));
  CHECK(!with_flock || flock(open("file", O_RDWR), LOCK_EX | LOCK_NB) == -1);
}

static void *keep_saving(void *unused) {
  for (;;) CHECK(bloom_save(&old, "file") == 0);
  return unused;
}

/* A second name forces writes in place. */
static pthread_t start_saving_in_place(void) {
  pthread_t thread;
  CHECK(bloom_save(&old, "file") == 0 && link("file", "link") == 0 && pthread_create(&thread, NULL, keep_saving, NULL) == 0);
  usleep(3000);
  return thread;
}

static void children_of_a_saver_block_no_save(int saver_dies) {
  int alive[2];
  char byte;
  CHECK(pipe(alive) == 0);
  if (in_child()) {
    start_saving_in_place();
    for (int child = 0; child < 10; child++, usleep(1100))
      if (fork() == 0) close(alive[1]), _exit(read(alive[0], &byte, 1) != 0);
    _exit(saver_dies ? 0 : bloom_save(&old, "file"));
  }
  wait_for_child();
  CHECK(bloom_save(&new, "file") == 0 && file_holds("file", 1000, 2000));
}

static void a_cancelled_save_spoils_nothing(void) {
  for (int round = 0, descriptors = files_in("/dev/fd"); round < 10; round++) {
    pthread_t thread = start_saving_in_place();
    CHECK(pthread_cancel(thread) == 0 && pthread_join(thread, NULL) == 0);
    CHECK(file_holds("file", 0, 1000) && unlink("link") == 0);
    /* libbloom leaks the one that it had open. */
    CHECK(getenv("LIBBLOOM") || files_in("/dev/fd") == descriptors);
  }
}

static volatile int saves_in_handler;

static void save_in_handler(int number) {
  CHECK(number == SIGALRM && bloom_save(&new, "file") == 0);
  if (++saves_in_handler < 40) ualarm(100 + 37 * saves_in_handler, 0);
}

static void a_signal_handler_may_save(int in_place) {
  on_a_stack_of(1 << 16, NULL);
  CHECK(bloom_save(&old, "file") == 0 && (!in_place || link("file", "link") == 0));
  CHECK(sigaction(SIGALRM, &(struct sigaction){.sa_handler = save_in_handler}, NULL) == 0);
  ualarm(100, 0);
  for (size_t round = 0; saves_in_handler < 40; round++) {
    void *volatile block = malloc(2000 + round % 5000);
    free(block);
    CHECK(round % 5000 || bloom_save(&new, "file") == 0);
  }
  CHECK(file_holds("file", 1000, 2000));
}

int main(void) {
  old = holding(BLOOMX_CLASSIC, 200000, 0, 1000), new = holding(BLOOMX_CLASSIC, 200000, 1000, 2000);
  ISOLATED(with_one_spare_descriptor());
#ifdef __linux__
#ifndef SYS_renameat
#define SYS_renameat SYS_renameat2
#endif
#ifndef SYS_unlink
#define SYS_unlink SYS_unlinkat
#endif
  const long barred[][5] = {{SYS_fchmod}, {SYS_fallocate}, {SYS_linkat}, {SYS_renameat, SYS_renameat2}, {SYS_fsync}, {SYS_flock},
                            {SYS_renameat, SYS_renameat2, SYS_unlink, SYS_unlinkat}, {SYS_linkat, SYS_fchmod, SYS_ftruncate}};
  for (size_t i = 0; i < 2 * COUNT(barred); i++) ISOLATED(where_calls_are_barred(barred[i / 2], i % 2 ? ENOSYS : EPERM));
  if (has_linux_extras()) ISOLATED(in_an_append_only_folder());
#endif
  /* Without its extras, Linux does not show a process its own `lockf` lock. */
  if (has_linux_extras()) ISOLATED(a_locked_file_keeps_its_inode(0, 0));
  /* A load ends a `lockf` lock, here as in libbloom, but not a `flock`. */
  for (int i = 0; i < 2; i++) ISOLATED(a_locked_file_keeps_its_inode(1, i));
  for (int i = 0; i < 2; i++) ISOLATED(a_signal_handler_may_save(i));
  for (int i = 0; i < 2; i++) ISOLATED(children_of_a_saver_block_no_save(i));
  ISOLATED(a_cancelled_save_spoils_nothing());
  return 0;
}

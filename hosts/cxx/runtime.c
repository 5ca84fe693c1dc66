// Follows launching.c in every host program. It hands each acl call and each launch to Python, and until that returns
// does as it is told with the program's memory. process.py is the other end.
#include <errno.h>
#include <fcntl.h>
#include <pthread.h>
#include <signal.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <unistd.h>

enum command { RETURN, READ, WRITE, MAP, RETIRE, FLUSH, MARK, READ_MARKS, WRITE_MARKS, FOLLOW, READ_LOADS, FORGET };
enum mark { STOPS_LOADS = 1, STOPS_STORES = 2, UNSTORED = 4 };
struct order { int64_t command; char* address; int64_t size, mark; };

static int channel = -1, fault_channel = -1;
static pthread_mutex_t one_call = PTHREAD_MUTEX_INITIALIZER;
static __thread const char* caller = "";  // In code that is watched, the user's last line to make a call.
static __thread int64_t thread_number;
static int64_t thread_count;

// Each byte of the address space has a byte of marks. They come in chunks, which are mapped when first marked.
#define CHUNK_BYTES (INT64_C(1) << 28)
#define CHUNK_COUNT (1 << 20)
static uint8_t* _Atomic chunks[CHUNK_COUNT];

// Stretches of memory in which the program's loads are noted, with a flag for each byte. See acl/spare_room.py.
#define MOST_FOLLOWED 16
static struct followed { const char* start; uint64_t size; uint8_t* was_read; } followed[MOST_FOLLOWED];
static int followed_end;

static void die_at(int number, const void* address) {
  if (fault_channel >= 0) (void)write(fault_channel, &address, sizeof address);
  signal(number, SIG_DFL);
  raise(number);
}

static void on_fault(int number, siginfo_t* info, void* unused) { die_at(number, info->si_addr); }

static void disconnect(void) {
  close(channel), close(fault_channel);
  channel = fault_channel = -1;
}

__attribute__((constructor(101))) static void connect_channels(void) {
  const char* numbers = getenv("DAVSIM_CHANNELS");
  if (!numbers || sscanf(numbers, "%d,%d", &channel, &fault_channel) != 2) return;
  unsetenv("DAVSIM_CHANNELS");
  fcntl(channel, F_SETFD, FD_CLOEXEC), fcntl(fault_channel, F_SETFD, FD_CLOEXEC);
  prctl(PR_SET_PDEATHSIG, SIGKILL);
  pthread_atfork(NULL, NULL, disconnect);
  sigaction(SIGSEGV, &(struct sigaction){.sa_sigaction = on_fault, .sa_flags = SA_SIGINFO}, NULL);
}

static void transfer(int sends, const void* data, int64_t size) {
  while (size > 0) {
    const int64_t done = sends ? send(channel, data, size, MSG_NOSIGNAL) : recv(channel, (void*)data, size, 0);
    if (done < 0 && errno == EINTR) continue;
    if (done < 0 && errno == EFAULT) die_at(SIGSEGV, data);
    if (done <= 0) {
      fputs("davsim: only the process that `davsim exec` started can use the device\n", stderr);
      _exit(2);
    }
    data = (const char*)data + done, size -= done;
  }
}

static void* map_zeros(int64_t size) {
  return mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
}

static uint8_t* _Atomic* chunk_of(const char* address) { return &chunks[(uint64_t)address / CHUNK_BYTES % CHUNK_COUNT]; }

static int64_t part_in_chunk(const char* address, int64_t size) {
  const int64_t room = CHUNK_BYTES - (uint64_t)address % CHUNK_BYTES;
  return size < room ? size : room;
}

static void serve_marks(struct order order) {
  for (int64_t part; order.size > 0; order.address += part, order.size -= part) {
    part = part_in_chunk(order.address, order.size);
    if (!*chunk_of(order.address)) {
      uint8_t* chunk = map_zeros(CHUNK_BYTES);
      if (chunk == MAP_FAILED) perror("davsim: cannot watch the program's memory"), _exit(2);
      *chunk_of(order.address) = chunk;
    }
    uint8_t* marks = *chunk_of(order.address) + (uint64_t)order.address % CHUNK_BYTES;
    if (order.command != MARK) transfer(order.command == READ_MARKS, marks, part);
    else if (order.mark == 0) memset(marks, 0, part);
    else for (int64_t i = 0; i < part; ++i) marks[i] |= order.mark;
  }
}

static int64_t follow(const char* start, int64_t size) {
  int slot = 0;
  while (slot < MOST_FOLLOWED && followed[slot].size) ++slot;
  uint8_t* was_read = slot < MOST_FOLLOWED ? map_zeros(size) : MAP_FAILED;
  if (was_read == MAP_FAILED) return -1;
  followed[slot].start = start, followed[slot].was_read = was_read;
  __atomic_store_n(&followed[slot].size, size, __ATOMIC_RELEASE);
  if (slot == followed_end) ++followed_end;
  return slot;
}

// The flags stay mapped, since another thread may be about to set one.
static void forget(struct followed* stretch) {
  madvise(stretch->was_read, stretch->size, MADV_DONTNEED);
  stretch->size = 0;
  while (followed_end && !followed[followed_end - 1].size) --followed_end;
}

static int64_t serve(struct order order) {
  switch (order.command) {
    case READ:
    case WRITE: transfer(order.command == READ, order.address, order.size); return 0;
    case MAP: return (int64_t)map_zeros(order.size);
    case RETIRE:  // The addresses are kept out of use, so that a later use of them can be told from a newer allocation's.
      mmap(order.address, order.size, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE | MAP_FIXED, -1, 0);
      return 0;
    case FLUSH: fflush(stdout); return 0;
    case FOLLOW: return follow(order.address, order.size);
    case READ_LOADS: transfer(1, followed[(int64_t)order.address].was_read, order.size); return 0;
    case FORGET: forget(&followed[(int64_t)order.address]); return 0;
    default: serve_marks(order); return 0;
  }
}

int64_t davsim_call(const char* name, int64_t count, const int64_t* words) {
  pthread_mutex_lock(&one_call);
  if (!thread_number) thread_number = ++thread_count;
  if (!*site) site = caller;
  const struct { int64_t thread, name, site, words; } head = {thread_number, strlen(name), strlen(site), 8 * count};
  transfer(1, &head, sizeof head);
  transfer(1, name, head.name), transfer(1, site, head.site), transfer(1, words, head.words);
  site = "";
  struct order order;
  while (transfer(0, &order, sizeof order), order.command != RETURN) {
    const int64_t answer = serve(order);
    transfer(1, &answer, sizeof answer);
  }
  pthread_mutex_unlock(&one_call);
  return (int64_t)order.address;
}

// clang plants the calls of these, before each load that is left after optimisation.

static inline void note_load(const char* address, int size) {
  for (int slot = 0; slot < followed_end; ++slot) {
    const struct followed stretch = followed[slot];
    const uint64_t offset = (uint64_t)address - (uint64_t)stretch.start;
    for (int i = 0; offset < stretch.size && i < size && offset + i < stretch.size; ++i)
      stretch.was_read[offset + i] = 1;
  }
}

#define NOTE_LOADS(size) void __sanitizer_cov_load##size(const char* address) { if (followed_end) note_load(address, size); }
NOTE_LOADS(1) NOTE_LOADS(2) NOTE_LOADS(4) NOTE_LOADS(8) NOTE_LOADS(16)

// block_loads.py plants the calls of this. To copy a whole stretch elsewhere says nothing about which bytes matter.
void davsim_block_load(const char* address, int64_t size, int is_copy) {
  for (int slot = 0; slot < followed_end; ++slot) {
    const struct followed stretch = followed[slot];
    const int64_t offset = (int64_t)address - (int64_t)stretch.start;
    const int64_t first = offset > 0 ? offset : 0, room = stretch.size;
    const int64_t end = offset + size < room ? offset + size : room;
    if (first < end && !(is_copy && end - first == room)) memset(stretch.was_read + first, 1, end - first);
  }
}

__attribute__((destructor(101))) static void report_loads(void) {
  if (followed_end && channel >= 0) davsim_call("host_exit", 0, NULL);
}

// watching.py plants the calls of these two.

void davsim_calling_from(const char* file_and_line) { caller = file_and_line; }

void davsim_access(const char* address, int64_t item_size, int64_t count, int stores, const char* file_and_line) {
  const int64_t size = item_size * count;
  int met = 0;
  for (int64_t done = 0, part; done < size; done += part) {
    part = part_in_chunk(address + done, size - done);
    uint8_t* chunk = *chunk_of(address + done);
    if (!chunk) continue;
    uint8_t* marks = chunk + (uint64_t)(address + done) % CHUNK_BYTES;
    for (int64_t i = 0; i < part; ++i) {
      if (stores && marks[i] & UNSTORED) marks[i] = 0;
      met |= marks[i];
    }
  }
  if (!(met & (stores ? STOPS_STORES : STOPS_LOADS)) || channel < 0) return;
  const int last_error = errno;
  site = file_and_line ? file_and_line : caller;
  davsim_call("host_access", 3, (int64_t[]){(int64_t)address, size, stores});
  errno = last_error;
}

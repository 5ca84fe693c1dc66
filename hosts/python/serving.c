// Loaded into a Python program. It passes the calls of libraries to the session, and holds the page-locked memory, whose
// pages are protected while a copy uses them. native.py is the other end.
#define _GNU_SOURCE
#include <signal.h>
#include <stddef.h>
#include <stdint.h>
#include <sys/mman.h>
#include <unistd.h>

int Py_AddPendingCall(int (*function)(void*), void* argument);
void* PyObject_CallNoArgs(void* callable);
void Py_DecRef(void* object);
void* PyGILState_GetThisThreadState(void);
int PyGILState_Ensure(void);
void PyGILState_Release(int state);
void PyErr_Clear(void);

#define ARENA_BYTES (INT64_C(1) << 42)
#define MOST_ACCESSES 4096

// native.py sets these. Once Python is ending, nothing is served.
int64_t (*davsim_server)(const char* name, const char* site, int64_t count, const int64_t* words);
void *davsim_catch_up, *davsim_note_lines;
int davsim_has_error;
uint64_t davsim_device_start, davsim_device_end;

struct access { char* address; int64_t stores; } davsim_accesses[MOST_ACCESSES];
_Atomic int64_t davsim_access_count;

static _Atomic int callback_depth, is_scheduled;
static char* arena;
static int64_t arena_used_bytes, page_bytes, protection_round;
static struct sigaction earlier_action;

// Python runs this between two of its instructions. Inside a callback, ctypes would swallow what it raises.
static int catch_up(void* unused) {
  is_scheduled = 0;
  if (callback_depth || !davsim_server) return 0;
  void* result = PyObject_CallNoArgs(davsim_catch_up);
  Py_DecRef(result);
  return result ? 0 : -1;
}

static void schedule_catching_up(void) {
  if (!is_scheduled++ && Py_AddPendingCall(catch_up, NULL) < 0) is_scheduled = 0;
}

int64_t davsim_serve(const char* name, const char* site, int64_t count, const int64_t* words) {
  if (!davsim_server) return 0;
  ++callback_depth;
  const int64_t result = davsim_server(name, site, count, words);
  --callback_depth;
  if (davsim_has_error) schedule_catching_up();
  return result;
}

// The fault is in code that loads or stores an array, so it is as safe to enter Python here as in a callback. A thread of
// a library's own could deadlock with the one that waits for it.
static void note_lines(void) {
  if (callback_depth || !davsim_server || !PyGILState_GetThisThreadState()) return;
  ++callback_depth;
  const int state = PyGILState_Ensure();
  void* result = PyObject_CallNoArgs(davsim_note_lines);
  if (result) Py_DecRef(result);
  else PyErr_Clear();
  PyGILState_Release(state);
  --callback_depth;
}

// The page is opened for loads. If the same access faults again, it is a store.
static void note_access(char* address) {
  static __thread __attribute__((tls_model("initial-exec"))) struct { char* address; int64_t round; } last;
  const int stores = last.address == address && last.round == protection_round;
  last.address = address, last.round = protection_round;
  mprotect(address - (uint64_t)address % page_bytes, page_bytes, stores ? PROT_READ | PROT_WRITE : PROT_READ);
  const int64_t index = davsim_access_count++;
  if (index < MOST_ACCESSES) davsim_accesses[index] = (struct access){address, stores};
  if (index == 0) note_lines();
  schedule_catching_up();
}

static void on_fault(int number, siginfo_t* info, void* unused) {
  static const char message[] = "davsim: host code used a device pointer as if it were host memory\n";
  const uint64_t address = (uint64_t)info->si_addr;
  const int is_access = info->si_code > 0;
  if (is_access && address - (uint64_t)arena < (uint64_t)arena_used_bytes) return note_access(info->si_addr);
  if (is_access && davsim_device_start <= address && address < davsim_device_end) (void)write(2, message, sizeof message - 1);
  sigaction(SIGSEGV, &earlier_action, NULL);
  if (!is_access) raise(number);
}

// Python's faulthandler may have taken the signal since the last call.
void davsim_take_faults(void) {
  struct sigaction action;
  sigaction(SIGSEGV, &(struct sigaction){.sa_sigaction = on_fault, .sa_flags = SA_SIGINFO | SA_NODEFER}, &action);
  if (action.sa_sigaction != on_fault) earlier_action = action;
}

void davsim_protect(char* address, int64_t size, int protection) {
  davsim_take_faults();
  ++protection_round;
  mprotect(address, size, protection);
}

int64_t davsim_map(int64_t size) {
  if (!arena) {
    char* fresh = mmap(NULL, ARENA_BYTES, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
    if (fresh == MAP_FAILED) return -1;
    arena = fresh, page_bytes = sysconf(_SC_PAGESIZE);
  }
  char* start = arena + arena_used_bytes;
  size = (size + page_bytes - 1) / page_bytes * page_bytes;
  if (size > ARENA_BYTES - arena_used_bytes || mprotect(start, size, PROT_READ | PROT_WRITE)) return -1;
  arena_used_bytes += size;
  return (int64_t)start;
}

void davsim_retire(char* address, int64_t size) {
  madvise(address, size, MADV_DONTNEED);
  davsim_protect(address, size, PROT_NONE);
}

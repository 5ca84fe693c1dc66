// Follows hosts/cxx/launching.c in every library. It hands each call to the session in this process.
#include <dlfcn.h>
#include <link.h>
#include <stdio.h>
#include <unistd.h>

typedef int64_t serve_function(const char* name, const char* file_and_line, int64_t count, const int64_t* words);

int64_t davsim_call(const char* name, int64_t count, const int64_t* words) {
  static serve_function* _Atomic serve;
  if (!serve) serve = (serve_function*)dlsym(RTLD_DEFAULT, "davsim_serve");
  if (!serve) {
    fputs("davsim: this library was built by `davsim build`, and has no device; run the Python program under "
          "`davsim exec` or `pytest --davsim-npu`, or call davsim.use_npu() first\n", stderr);
    fflush(NULL);
    _exit(2);
  }
  const char* file_and_line = site;
  site = "";
  return serve(name, file_and_line, count, words);
}

struct note_segment { const char* library; const char* start; int64_t size; };
struct note_segments { struct note_segment* items; int64_t room, count; };

static int add_note_segments(struct dl_phdr_info* library, size_t unused, void* data) {
  struct note_segments* found = data;
  for (int i = 0; i < library->dlpi_phnum; ++i) {
    const ElfW(Phdr)* segment = &library->dlpi_phdr[i];
    if (segment->p_type == PT_NOTE && found->count++ < found->room) {
      const char* start = (const char*)library->dlpi_addr + segment->p_vaddr;
      found->items[found->count - 1] = (struct note_segment){library->dlpi_name, start, segment->p_memsz};
    }
  }
  return 0;
}

// Lists the ELF notes of all that is loaded, for stand_ins.py. Returns how many there are, which may be more than fit.
int64_t davsim_note_segments(struct note_segment* items, int64_t room) {
  struct note_segments found = {items, room, 0};
  dl_iterate_phdr(add_note_segments, &found);
  return found.count;
}

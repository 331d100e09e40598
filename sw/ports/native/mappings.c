/* The calls that give addresses back to the system, which may hand them to the simulator while the
 * NIC still knows them. heap.c says how the calls get here. */
#include <stdarg.h>
#include <sys/mman.h>
#include <unistd.h>

#include "ports/native/native.h"

int __real_munmap(void* memory, size_t size);
void* __real_mremap(void* memory, size_t old_size, size_t size, int flags, ...);

static size_t whole_pages(size_t size) {
  const size_t page = (size_t)sysconf(_SC_PAGESIZE);
  return (size + page - 1) / page * page;
}

int __wrap_munmap(void* memory, size_t size) {
  const int status = __real_munmap(memory, size);
  if (status == 0) HOST.unmapped(memory, whole_pages(size));
  return status;
}

void* __wrap_mremap(void* memory, size_t old_size, size_t size, int flags, ...) {
  va_list arguments;
  va_start(arguments, flags);
  void* wanted = flags & MREMAP_FIXED ? va_arg(arguments, void*) : NULL;
  va_end(arguments);
  void* moved = __real_mremap(memory, old_size, size, flags, wanted);
  const size_t kept = moved == memory ? whole_pages(size) : 0;
  if (moved != MAP_FAILED && kept < old_size) {
    HOST.unmapped((char*)memory + kept, whole_pages(old_size) - kept);
  }
  return moved;
}

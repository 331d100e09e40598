/* The allocation functions of the C library, on the node's own heap. The linker sends a program's
 * calls of NAME to __wrap_NAME, and ours of __real_NAME to the C library. */
#include <errno.h>
#include <stdalign.h>
#include <stdio.h>
#include <string.h>
#include <sys/types.h>

#include "ports/native/native.h"

void __real_free(void* memory);
void* __real_realloc(void* memory, size_t size);
ssize_t __real_getdelim(char** line, size_t* size, int delimiter, FILE* file);

static void* allocate(size_t size, size_t alignment, bool zeroed) {
  void* memory = HOST.allocate(size, alignment, zeroed);
  if (!memory) errno = ENOMEM;
  return memory;
}

static size_t product(size_t count, size_t size) {
  return size != 0 && count > SIZE_MAX / size ? SIZE_MAX : count * size;
}

void* __wrap_malloc(size_t size) { return allocate(size, alignof(max_align_t), false); }

void* __wrap_calloc(size_t count, size_t size) {
  return allocate(product(count, size), alignof(max_align_t), true);
}

void* __wrap_aligned_alloc(size_t alignment, size_t size) {
  if (alignment != 0 && (alignment & (alignment - 1)) == 0) return allocate(size, alignment, false);
  errno = EINVAL;
  return NULL;
}

int __wrap_posix_memalign(void** memory, size_t alignment, size_t size) {
  void* block = __wrap_aligned_alloc(alignment, size);
  if (!block) return errno;
  *memory = block;
  return 0;
}

/* Functions such as strdup return the C library's own blocks. */
void __wrap_free(void* memory) {
  if (memory && !HOST.release(memory)) __real_free(memory);
}

void* __wrap_realloc(void* memory, size_t size) {
  if (!memory) return __wrap_malloc(size);
  const size_t old_size = HOST.block_size(memory);
  /* The release only reports a block of ours that was freed before. */
  if (old_size == 0 && !HOST.release(memory)) return __real_realloc(memory, size);
  void* moved = __wrap_malloc(size);
  if (!moved) return NULL;
  memcpy(moved, memory, old_size < size ? old_size : size);
  __wrap_free(memory);
  return moved;
}

void* __wrap_reallocarray(void* memory, size_t count, size_t size) {
  return __wrap_realloc(memory, product(count, size));
}

/* The C library must not resize a block of ours, so it is left to make one of its own. */
ssize_t __wrap_getdelim(char** line, size_t* size, int delimiter, FILE* file) {
  if (*line && HOST.release(*line)) {
    *line = NULL;
    *size = 0;
  }
  return __real_getdelim(line, size, delimiter, file);
}

ssize_t __wrap___getdelim(char** line, size_t* size, int delimiter, FILE* file) {
  return __wrap_getdelim(line, size, delimiter, file);
}

ssize_t __wrap_getline(char** line, size_t* size, FILE* file) {
  return __wrap_getdelim(line, size, '\n', file);
}

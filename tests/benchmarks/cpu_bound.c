// CPU-bound kernels for scripts/benchmark. It is freestanding, and runs alike on QEMU's `virt`
// board and on ours. -DKERNEL=NAME picks the kernel, and it prints that kernel's checksum.
#include <stdint.h>

#define UART ((volatile char*)0x10000000)
#define FINISHER ((volatile uint32_t*)0x00100000)
#define FINISHER_PASS 0x5555
#define COUNT(array) (sizeof(array) / sizeof *(array))

__asm__(
    ".section .text.startup\n"
    ".globl _start\n"
    "_start: li sp, 0x80800000\n"
    "  j run\n"
    ".previous");

static uint32_t random_state = 1;

static uint32_t next_random(void) {
  random_state ^= random_state << 13;
  random_state ^= random_state >> 17;
  return random_state ^= random_state << 5;
}

// Nothing to do: the cost of starting the simulator.
uint32_t empty(void) { return 0; }

// Registers only, which suits a translator best.
uint32_t crc(void) {
  uint32_t sum = ~0U;
  for (uint32_t word = 0; word < 6000000; ++word) {
    sum ^= word;
    for (int bit = 0; bit < 32; ++bit) sum = sum >> 1 ^ (0xEDB88320 & -(sum & 1));
  }
  return sum;
}

static void sift_down(uint32_t* heap, uint32_t parent, uint32_t count) {
  const uint32_t value = heap[parent];
  for (uint32_t child; (child = 2 * parent + 1) < count; parent = child) {
    if (child + 1 < count && heap[child + 1] > heap[child]) ++child;
    if (heap[child] <= value) break;
    heap[parent] = heap[child];
  }
  heap[parent] = value;
}

// Branches that cannot be predicted.
uint32_t sort(void) {
  static uint32_t keys[20000];
  uint32_t sum = 0;
  for (int round = 0; round < 100; ++round) {
    for (uint32_t index = 0; index < COUNT(keys); ++index) keys[index] = next_random();
    for (uint32_t index = COUNT(keys) / 2; index-- > 0;) sift_down(keys, index, COUNT(keys));
    for (uint32_t count = COUNT(keys); count-- > 0;) {
      sum = 31 * sum + keys[0];
      keys[0] = keys[count];
      sift_down(keys, 0, count);
    }
  }
  return sum;
}

uint32_t matrix(void) {
  enum { kSide = 100 };
  static uint32_t a[kSide][kSide], b[kSide][kSide], product[kSide][kSide];
  uint32_t sum = 0;
  for (int round = 0; round < 150; ++round) {
    for (int row = 0; row < kSide; ++row) {
      for (int column = 0; column < kSide; ++column) {
        a[row][column] = product[row][column] + next_random();
        b[row][column] = next_random();
      }
    }
    for (int row = 0; row < kSide; ++row) {
      for (int column = 0; column < kSide; ++column) {
        uint32_t dot = 0;
        for (int k = 0; k < kSide; ++k) dot += a[row][k] * b[k][column];
        product[row][column] = dot;
        sum = 31 * sum + dot;
      }
    }
  }
  return sum;
}

// Each load waits for the one before, round a random cycle.
uint32_t chase(void) {
  static uint32_t next[1 << 16];
  for (uint32_t index = 1; index < COUNT(next); ++index) {
    const uint32_t other = next_random() % index;
    next[index] = next[other];
    next[other] = index;
  }
  uint32_t sum = 0;
  for (uint32_t step = 0, at = 0; step < 100000000; ++step) sum += at = next[at];
  return sum;
}

__attribute__((noinline)) static uint32_t walk(uint32_t depth, uint32_t value) {
  if (depth == 0) return value * value >> 7;
  return walk(depth - 1, walk(depth - 1, value + depth) ^ value) % 1000003 + depth;
}

uint32_t calls(void) { return walk(24, next_random()); }

void run(void) {
  const uint32_t sum = KERNEL();
  for (int shift = 28; shift >= 0; shift -= 4) *UART = "0123456789abcdef"[sum >> shift & 15];
  *UART = '\n';
  *FINISHER = FINISHER_PASS;
  for (;;) __asm__("wfi");
}

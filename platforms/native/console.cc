#include "platforms/native/console.h"

#include <new>

namespace apevp {
namespace {

std::FILE* const kRealOut = stdout;
std::FILE* const kRealErr = stderr;

}  // namespace

Console::~Console() {
  for (const Stream* stream : {&out_, &err_}) {
    if (stream->file != nullptr) std::fclose(stream->file);
  }
}

// Unbuffered, so that a crash loses nothing and the two streams keep their order.
void Console::open(Stream& stream) {
  cookie_io_functions_t functions{};
  functions.write = [](void* cookie, const char* data, std::size_t size) {
    static_cast<Stream*>(cookie)->console->append({data, size});
    return static_cast<ssize_t>(size);
  };
  functions.close = [](void* cookie) {
    static_cast<Stream*>(cookie)->file = nullptr;
    return 0;
  };
  stream.file = fopencookie(&stream, "w", functions);
  if (stream.file == nullptr) throw std::bad_alloc();
  std::setvbuf(stream.file, nullptr, _IONBF, 0);
}

void Console::enter() {
  if (out_.file == nullptr) open(out_);
  if (err_.file == nullptr) open(err_);
  stdout = out_.entered = out_.redirected != nullptr ? out_.redirected : out_.file;
  stderr = err_.entered = err_.redirected != nullptr ? err_.redirected : err_.file;
}

void Console::leave() {
  if (stdout != out_.entered) out_.redirected = stdout;
  if (stderr != err_.entered) err_.redirected = stderr;
  stdout = kRealOut;
  stderr = kRealErr;
}

void Console::finish() {
  for (const Stream* stream : {&out_, &err_}) {
    if (stream->file != nullptr) std::fflush(stream->file);
  }
  end_line();
}

}  // namespace apevp

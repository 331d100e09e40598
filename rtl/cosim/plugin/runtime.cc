// Our part of Verilator's run-time library: its ways of printing and of ending, and the FST writer.
#include <gtkwave/fstapi.h>
#include <verilated.h>

#include <cstdarg>
#include <cstdio>
#include <stdexcept>

#include "plugin.h"

namespace {

[[noreturn]] void end(const char* file, int line, const char* cause) {
  const bool placed = file != nullptr && file[0] != '\0';
  throw std::runtime_error(placed ? file + (':' + std::to_string(line)) + ": " + cause : cause);
}

class FstFile final : public apevp::plugin::WaveFile {
 public:
  explicit FstFile(const char* path) : writer_(fstWriterCreate(path, 1)) {
    constexpr int kPicoseconds = -12;
    if (writer_ == nullptr) throw std::runtime_error("the file cannot be created");
    fstWriterSetPackType(writer_, FST_WR_PT_LZ4);
    fstWriterSetTimescale(writer_, kPicoseconds);
  }

  void enter(const std::string& scope) override {
    fstWriterSetScope(writer_, FST_ST_VCD_MODULE, scope.c_str(), nullptr);
  }
  void leave() override { fstWriterSetUpscope(writer_); }
  std::uint32_t declare(const std::string& name, unsigned width, std::uint32_t same_as) override {
    return fstWriterCreateVar(writer_, FST_VT_VCD_WIRE, FST_VD_IMPLICIT, width, name.c_str(),
                              same_as);
  }
  void advance(std::uint64_t picoseconds) override {
    fstWriterEmitTimeChange(writer_, picoseconds);
  }
  void change(std::uint32_t signal, const char* bits) override {
    fstWriterEmitValueChange(writer_, signal, bits);
  }
  void close() override { fstWriterClose(writer_); }

 private:
  void* writer_;
};

}  // namespace

void vl_finish(const char* file, int line, const char* /*scope*/) { end(file, line, "$finish"); }
void vl_stop(const char* file, int line, const char* /*scope*/) { end(file, line, "$stop"); }
void vl_fatal(const char* file, int line, const char* /*scope*/, const char* cause) {
  end(file, line, cause);
}

apevp::plugin::WaveFile* apevp_create_fst(const char* path) { return new FstFile(path); }

std::string* apevp_printed() {
  static std::string text;
  return &text;
}

int apevp_print(const char* format, ...) {
  constexpr std::size_t kLongest = 4096;
  constexpr std::size_t kMostKept = std::size_t{1} << 20;
  std::string piece(kLongest, '\0');
  va_list arguments;
  va_start(arguments, format);
  const int length = std::vsnprintf(piece.data(), piece.size(), format, arguments);
  va_end(arguments);
  if (apevp_printed()->size() < kMostKept) apevp_printed()->append(piece, 0, piece.find('\0'));
  return length;
}

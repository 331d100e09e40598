#include "platforms/rsp/documents.h"

#include <fmt/core.h>

#include <array>

namespace apevp::rsp {
namespace {

constexpr std::array<std::string_view, kPc + 1> kRegisterNames{
    "zero", "ra", "sp", "gp", "tp",  "t0",  "t1", "t2", "fp", "s1", "a0",
    "a1",   "a2", "a3", "a4", "a5",  "a6",  "a7", "s2", "s3", "s4", "s5",
    "s6",   "s7", "s8", "s9", "s10", "s11", "t3", "t4", "t5", "t6", "pc"};

struct Csr {
  const char* name;
  std::uint32_t number;
};

constexpr std::array kCsrs{
    Csr{"mstatus", 0x300}, Csr{"misa", 0x301},          Csr{"mie", 0x304},
    Csr{"mtvec", 0x305},   Csr{"mcountinhibit", 0x320}, Csr{"mscratch", 0x340},
    Csr{"mepc", 0x341},    Csr{"mcause", 0x342},        Csr{"mtval", 0x343},
    Csr{"mip", 0x344},     Csr{"mcycle", 0xB00},        Csr{"minstret", 0xB02},
    Csr{"mcycleh", 0xB80}, Csr{"minstreth", 0xB82},     Csr{"time", 0xC01},
    Csr{"timeh", 0xC81},   Csr{"mhartid", 0xF14}};

const char* type_of(std::string_view name) {
  if (name == "ra" || name == "pc") return "code_ptr";
  return name == "sp" || name == "gp" || name == "tp" || name == "fp" ? "data_ptr" : "int";
}

std::string xml_text(std::string_view text) {
  std::string escaped;
  for (const char letter : text) {
    const bool special = std::string_view("<>&\"").find(letter) != std::string_view::npos;
    escaped += special ? fmt::format("&#{};", int{letter}) : std::string{letter};
  }
  return escaped;
}

}  // namespace

// With any operating system named, or none at all, GDB would step by breakpoints of its own.
std::string target_description() {
  std::string xml =
      R"(<?xml version="1.0"?><target version="1.0"><architecture>riscv:rv32</architecture>)"
      R"(<osabi>none</osabi><feature name="org.gnu.gdb.riscv.cpu">)";
  for (const std::string_view name : kRegisterNames) {
    xml += fmt::format(R"(<reg name="{}" bitsize="32" type="{}"/>)", name, type_of(name));
  }
  xml += R"(</feature><feature name="org.gnu.gdb.riscv.csr">)";
  for (const Csr& csr : kCsrs) {
    xml += fmt::format(R"(<reg name="{}" bitsize="32" type="uint32" regnum="{}" group="csr")"
                       R"( save-restore="no"/>)",
                       csr.name, kFirstCsr + csr.number);
  }
  return xml + "</feature></target>";
}

std::string thread_list(const Target& target) {
  std::string xml = "<threads>";
  for (ThreadId thread = 1; thread <= target.thread_count(); ++thread) {
    const Target::ThreadInfo info = target.describe(thread);
    xml += fmt::format(R"(<thread id="{:x}" name="{}">{}</thread>)", thread, xml_text(info.name),
                       xml_text(info.state));
  }
  return xml + "</threads>";
}

}  // namespace apevp::rsp

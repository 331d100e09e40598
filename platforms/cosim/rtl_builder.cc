#include "platforms/cosim/rtl_builder.h"

#include <dlfcn.h>
#include <fmt/format.h>

#include <algorithm>
#include <fstream>
#include <iostream>
#include <regex>
#include <sstream>

#include "platforms/config/input_error.h"
#include "platforms/config/read_file.h"
#include "platforms/config/text.h"
#include "platforms/config/units.h"
#include "platforms/cosim/staged_sources.h"
#include "platforms/tools/build_cache.h"

namespace apevp {
namespace {

namespace fs = std::filesystem;

constexpr std::size_t kLargestSource = std::size_t{64} << 20;

std::string first_lines(const std::string& text) {
  constexpr std::size_t kMostLines = 30;
  std::string kept;
  std::istringstream lines(text);
  std::size_t count = 0;
  for (std::string line; count < kMostLines && std::getline(lines, line); ++count) {
    if (line.find("Command Failed") == std::string::npos) kept += '\n' + config::printable(line);
  }
  return kept;
}

void check_fixed(const BlockSources::Value& fixed, const cosim::Design::Parameter& wanted) {
  try {
    if (parse_count(fixed.text) == wanted.value) return;
  } catch (const InputError& error) {
    throw InputError(fmt::format("{}: {}: {}", fixed.place, wanted.name, error.what()));
  }
  throw InputError(fmt::format("{}: the RTL is fixed at {} = {}, but needs {} for this {}",
                               fixed.place, wanted.name, fixed.text, wanted.value, wanted.keys));
}

Words parameter_flags(const BlockSources& sources, const cosim::Design& design) {
  Words flags;
  BlockSources::Values unknown = sources.fixed;
  for (const cosim::Design::Parameter& parameter : design.parameters) {
    if (const auto own = sources.parameters.find(parameter.name); own != sources.parameters.end()) {
      throw InputError(fmt::format("{}: {} follows from {}; name it under 'fixed' if it is fixed",
                                   own->second.place, parameter.name, parameter.keys));
    }
    if (const auto fixed = unknown.extract(parameter.name)) {
      check_fixed(fixed.mapped(), parameter);
    } else {
      flags.push_back(fmt::format("-G{}={}", parameter.name, parameter.value));
    }
  }
  for (const auto& [name, value] : unknown) {
    throw InputError(
        fmt::format("{}: the {} has no parameter {}", value.place, design.block, name));
  }
  for (const auto& [name, value] : sources.parameters) {
    flags.push_back(fmt::format("-G{}={}", name, value.text));
  }
  return flags;
}

std::string place_of_top(const BlockSources& sources) {
  for (const fs::path& file : sources.files) {
    std::istringstream lines(config::read_file(file, kLargestSource));
    int number = 1;
    for (std::string line; std::getline(lines, line); ++number) {
      std::string keyword;
      std::string name;
      std::istringstream(line) >> keyword >> name;
      if (keyword != "module" || name.substr(0, name.find_first_of("#(;")) != sources.top) continue;
      return fmt::format("{}:{}: module {}", config::printable(file.string()), number, sources.top);
    }
  }
  return fmt::format("{}: module {}", sources.place, sources.top);
}

// One translation unit takes least time to compile, since Verilator's headers are read once.
void write_plugin_source(const fs::path& scratch) {
  std::vector<fs::path> files{fs::directory_iterator(scratch / "obj"), {}};
  std::sort(files.begin(), files.end());
  std::ofstream source(scratch / "plugin.cc");
  for (const fs::path& file : files) {
    if (file.extension() == ".cpp")
      source << "#include \"obj/" << file.filename().string() << "\"\n";
  }
  source << "#include \"model.h\"\n"
            "static std::vector<apevp::plugin::Port> ports_of(Vtop& top) { return {\n";
  const std::regex declaration(R"(VL_(IN|OUT|INOUT)(?:8|16|64|W)?\(&(\w+),(\d+),(\d+))");
  std::ifstream header(scratch / "obj" / "Vtop.h");
  for (std::string line; std::getline(header, line);) {
    if (std::smatch port; std::regex_search(line, port, declaration)) {
      source << fmt::format("{{\"{0}\", &top.{0}, {1}, {2}}},\n", port.str(2),
                            std::stoi(port.str(3)) - std::stoi(port.str(4)) + 1,
                            port.str(1) != "OUT");
    }
  }
  source << "};}\n"
            "apevp::plugin::Model*\n"
            "apevp_make_model(const char* name, int seed) {\n"
            "  return new apevp::plugin::ModelOf<Vtop, ports_of>(name, seed);\n"
            "}\n";
}

void must_succeed(const std::vector<Words>& commands, const fs::path& scratch) {
  for (const ToolRun& run : run_tools(commands, scratch)) {
    if (!run.succeeded)
      throw InputError("Verilator's C++ does not compile:" + first_lines(run.err));
  }
}

template <class Function>
Function* function_in(void* library, const char* name) {
  return reinterpret_cast<Function*>(dlsym(library, name));
}

}  // namespace

RtlBuilder::RtlBuilder(Options options) : options_(std::move(options)) {
  if (!options_.folder.empty()) users_ = read_manifest(options_.folder);
}

const cosim::Library& RtlBuilder::load(const cosim::Design& design) {
  std::string key = design.block;
  for (const auto& parameter : design.parameters) key += ' ' + std::to_string(parameter.value);
  if (const auto found = loaded_.find(key); found != loaded_.end()) return found->second;
  const BlockSources sources = is_users(design.block)
                                   ? users_.at(design.block)
                                   : read_manifest(options_.data / "rtl").at(design.block);
  return loaded_[key] = build(sources, design);
}

Words RtlBuilder::compiler(const fs::path& source) const {
  return {"g++",
          "-std=c++17",
          "-fPIC",
          "-w",
          "-I" + verilator_include_.string(),
          "-I" + (verilator_include_ / "vltstd").string(),
          "-I" + (options_.data / "plugin").string(),
          "-DVL_PRINTF=apevp_print",
          "-include",
          "plugin.h",
          source};
}

void RtlBuilder::load_runtime(const fs::path& scratch) {
  if (runtime_ != nullptr) return;
  const std::vector<ToolRun> facts = run_tools({{"verilator", "--getenv", "VERILATOR_ROOT"},
                                                {"verilator", "--version"},
                                                {"g++", "--version"}},
                                               scratch);
  verilator_include_ = fs::path(config::trim(facts[0].out)) / "include";
  toolchain_ = facts[1].out + facts[2].out;
  for (const char* name : {"plugin.h", "model.h", "runtime.cc"}) {
    toolchain_ += config::read_file(options_.data / "plugin" / name, kLargestSource);
  }
  runtime_ = load_cached("runtime", toolchain_, true, [&] {
    std::cerr << "apevp: building Verilator's run-time library, once\n";
    const Words common{"-c", "-O1", "-DVL_USER_FINISH", "-DVL_USER_STOP", "-DVL_USER_FATAL"};
    const fs::path from = verilator_include_;
    const fs::path fst = from / "gtkwave";
    must_succeed({compiler(from / "verilated.cpp") + common + Words{from / "verilated_threads.cpp"},
                  compiler(options_.data / "plugin" / "runtime.cc") + common +
                      Words{from / "verilated_vcd_c.cpp", from / "verilated_cov.cpp"},
                  {"gcc", "-c", "-O1", "-fPIC", "-w", "-DFST_CONFIG_INCLUDE=\"fst_config.h\"",
                   fst / "fstapi.c", fst / "fastlz.c", fst / "lz4.c"}},
                 scratch);
    Words link{"g++", "-shared", "-o", "runtime.so"};
    for (const auto& entry : fs::directory_iterator(scratch)) {
      if (entry.path().extension() == ".o") link.push_back(entry.path().filename());
    }
    must_succeed({link + Words{"-lz", "-pthread"}}, scratch);
    return scratch / "runtime.so";
  });
}

cosim::Library RtlBuilder::build(const BlockSources& sources, const cosim::Design& design) {
  // Delays are ignored and any timescale becomes ours, since only the adapter makes time pass.
  Words flags{"--cc",       "--Mdir",
              "obj",        "--prefix",
              "Vtop",       "--top-module",
              sources.top,  "-O3",
              "--assert",   "--no-timing",
              "-Wno-fatal", "-Wno-lint",
              "-Wno-style", "--timescale-override",
              "1ns/1ps"};
  flags = flags + parameter_flags(sources, design);
  if (options_.trace)
    flags = flags + Words{"--trace", "--trace-max-width", "65536", "--no-trace-params"};
  if (options_.coverage) flags.emplace_back("--coverage-line");

  const ScratchFolder scratch(cache_folder());
  const StagedSources staged(sources, scratch.path());
  Words inputs = staged.arguments();
  for (const auto& [name, value] : sources.defines) {
    inputs.push_back(fmt::format("-D{}={}", name, value.text));
  }
  const auto verilate = [&](const Words& mode) {
    ToolRun run = run_tool(Words{"verilator"} + mode + inputs, scratch.path());
    if (run.succeeded) return std::move(run.out);
    throw InputError(fmt::format("{}: the RTL of the {} does not compile:{}", sources.place,
                                 design.block, first_lines(staged.restore_paths(run.err))));
  };
  // The preprocessed text stands for every file, included ones too.
  const std::string text = verilate({"-E"});
  load_runtime(scratch.path());
  const std::string recipe = fmt::format("{}{}\n{}", toolchain_, fmt::join(flags, "\n"), text);
  void* plugin = load_cached(design.block, recipe, false, [&] {
    std::cerr << fmt::format("apevp: building the RTL of the {}\n", design.block);
    verilate(flags);
    write_plugin_source(scratch.path());
    must_succeed({compiler("plugin.cc") +
                  Words{"-shared", "-O1", "-Wl,-Bsymbolic", "-fno-semantic-interposition", "-o",
                        "plugin.so", fmt::format("-DVM_TRACE={:d}", options_.trace),
                        fmt::format("-DVM_COVERAGE={:d}", options_.coverage)}},
                 scratch.path());
    return scratch.path() / "plugin.so";
  });
  return {function_in<decltype(apevp_make_model)>(plugin, "apevp_make_model"),
          function_in<decltype(apevp_create_fst)>(runtime_, "apevp_create_fst"),
          function_in<decltype(apevp_printed)>(runtime_, "apevp_printed")(),
          place_of_top(sources),
          sources.idle,
          [staged](std::string message) { return staged.restore_paths(std::move(message)); }};
}

}  // namespace apevp

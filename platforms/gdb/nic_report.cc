#include "platforms/gdb/nic_report.h"

#include "models/monitor/register_names.h"
#include "platforms/config/input_error.h"
#include "platforms/config/nearest.h"
#include "platforms/config/text.h"
#include "platforms/config/units.h"

namespace apevp::gdb {
namespace {

constexpr std::uint32_t kEntriesShown = 8;

const char* note_of_death(const NicModule& nic) {
  return nic.dead() ? " the NIC is dead, and reads as all ones; this is what is left inside\n" : "";
}

std::string register_line(const RegisterFile& file, RegisterId id, std::uint32_t index) {
  const RegisterSpec& spec = file.device().registers[id.index];
  const BlockSpec& block = file.device().blocks[spec.block];
  const std::uint32_t offset = block.offset + index / spec.count * block.stride + spec.offset +
                               index % spec.count * spec.bytes;
  const RegisterLocation at{RegisterLocation::Space::kNic, offset, spec.bytes,
                            file.decode(offset, spec.bytes)};
  const bool write_only = spec.access == Access::kWo;
  const std::uint64_t value = write_only ? file.get(id, index) : file.peek(id, index);
  std::string notes = at.fields(value);
  if (write_only) notes += notes.empty() ? "(as last written)" : " (as last written)";
  return fmt::format("  {:<28} {:#0{}x}{}{}\n", at.name(), value, 2 + 2 * spec.bytes,
                     notes.empty() ? "" : "  ", notes);
}

std::string health_notes(std::uint64_t port) {
  namespace reg = regs::watchdog;
  std::string text;
  for (const auto& [whose, field] : {std::pair{"the link", reg::kPortLink},
                                     {"the neighbour's host", reg::kPortHost},
                                     {"the neighbour's NIC", reg::kPortNic}}) {
    const auto health = static_cast<regs::WatchHealth>(field.get(port));
    if (health != regs::WatchHealth::kNormal)
      text += fmt::format("; {} is {}", whose, name_of(health));
  }
  return text;
}

/// Null for a field that holds a plain number.
const char* value_name(std::string_view field, std::uint64_t value) {
  if (field == "opcode") return name_of(static_cast<regs::Opcode>(value));
  if (field == "kind") return name_of(static_cast<regs::EventKind>(value));
  return field == "status" ? name_of(static_cast<regs::Status>(value)) : nullptr;
}

template <class Entry>
std::string fields_of(const Entry& entry, FieldList fields) {
  std::string text;
  for (const FieldSpec& field : fields) {
    const std::uint64_t value = entry.get(field.bits);
    if (const char* name = value_name(field.name, value)) {
      text += fmt::format(" {}={}", field.name, name);
    } else if (value != 0) {
      text += value < 10 ? fmt::format(" {}={}", field.name, value)
                         : fmt::format(" {}={:#x}", field.name, value);
    }
  }
  return text;
}

struct RingView {
  const char* name;
  RingPlace place;
  FieldList fields;
  /// How many entries one side has made and the other has used, and the words for that.
  std::uint32_t made, used;
  const char *making, *using_up;
};

template <class Entry>
std::string ring_lines(const RingView& ring, HostBus& bus) {
  std::string text =
      fmt::format("  {}: {} entries at {:#x}; {} {}, {} {}\n", ring.name, ring.place.entries,
                  ring.place.address, ring.made, ring.making, ring.used, ring.using_up);
  for (std::uint32_t age = std::min({ring.made, ring.place.entries, kEntriesShown}); age > 0;
       --age) {
    const std::uint32_t slot = (ring.made - age) % ring.place.entries;
    Entry entry;
    const bool readable = bus.peek(ring.place.address + std::uint64_t{slot} * Entry::kBytes,
                                   entry.bytes(), Entry::kBytes);
    const bool waits = static_cast<std::int32_t>(ring.made - age - ring.used) >= 0;
    text += fmt::format("   {}[{}]{}\n", waits ? '*' : ' ', slot,
                        readable ? fields_of(entry, ring.fields) : " cannot be read");
  }
  return text;
}

template <class Entry>
std::string ring_lines(const char* name, const DescriptorRing<Entry>& ring, FieldList fields,
                       HostBus& bus) {
  return ring_lines<Entry>(
      {name, ring.place(), fields, ring.announced(), ring.requested(), "announced", "fetched"},
      bus);
}

}  // namespace

std::string report_registers(const NicModule& nic, const std::string& prefix) {
  const RegisterFile& file = nic.register_file();
  const DeviceSpec& device = file.device();
  std::string text;
  std::vector<std::string> names;
  for (RegisterId id{0}; id.index < device.register_count; ++id.index) {
    const RegisterSpec& spec = device.registers[id.index];
    names.push_back(fmt::format("{}.{}", device.blocks[spec.block].name, spec.name));
    const bool all = names.back().rfind(prefix, 0) == 0;
    for (std::uint32_t index = 0; index < file.instances({spec.block}) * spec.count; ++index) {
      if (all || nic_register_name(id, index).rfind(prefix, 0) == 0) {
        text += register_line(file, id, index);
      }
    }
  }
  if (!text.empty()) return note_of_death(nic) + text;
  throw InputError(fmt::format("no register's name starts with {}; did you mean {}?",
                               config::quote(prefix), nearest_name(prefix, names)));
}

std::string report_rings(const NicModule& nic, HostBus& bus) {
  std::string text;
  for (std::uint32_t index = 0; index < nic.register_file().instances(regs::queue::kBlock);
       ++index) {
    const Process* process = nic.interface().process(index);
    if (process == nullptr || (!process->is_open() && !process->faulted())) continue;
    if (process->faulted()) {
      text += fmt::format(" queue {}: faulted\n", index);
      continue;
    }
    const CompletionRing& completions = process->completions();
    text +=
        fmt::format(" queue {}: open, {}\n", index, completions.armed() ? "armed" : "not armed");
    text += ring_lines("commands", process->commands(), regs::command::kFields, bus);
    text += ring_lines("receives", process->receives(), regs::receive::kFields, bus);
    text += ring_lines<regs::Completion>(
        {"completions", completions.place(), regs::completion::kFields, completions.written(),
         completions.taken(), "written", "given back"},
        bus);
  }
  return text.empty() ? " no queue is open\n" : text;
}

std::string report_tlb(const NicModule& nic) {
  const RegisterFile& file = nic.register_file();
  const std::vector<Tlb::Page> pages = nic.interface().tlb().pages();
  std::string text =
      fmt::format(" {} of {} entries, the most recent first; {} hits, {} misses\n", pages.size(),
                  file.peek(regs::translation::kTlbEntries), file.peek(regs::counters::kTlbHits),
                  file.peek(regs::counters::kTlbMisses));
  for (const auto& [process, address, mapping] : pages) {
    text +=
        fmt::format("  process {}: {:#x} -> {:#x}, {}, region {}, {}\n", process, address,
                    mapping.bus_page, spell_size(std::uint64_t{1} << mapping.region.page_log2()),
                    mapping.region_index, name_of(mapping.region.memory()));
  }
  return text;
}

std::string report_links(NicModule& nic) {
  namespace reg = regs::link;
  const Fabric& fabric = nic.fabric();
  const RegisterFile& file = nic.register_file();
  std::string text = note_of_death(nic);
  for (std::uint32_t port = 0; port < regs::kLinkPorts; ++port) {
    const auto state = static_cast<LinkState>(reg::kStatusState.get(file.peek(reg::kStatus, port)));
    text += fmt::format("  {}: {}", fabric.topology()->port_name({fabric.index(), port}),
                        describe(state));
    if (state != LinkState::kAbsent) {
      text +=
          fmt::format("; packets: {} sent, {} received; {} retries, {} faults",
                      file.peek(reg::kPacketsSent, port), file.peek(reg::kPacketsReceived, port),
                      file.peek(reg::kRetries, port), file.peek(reg::kFaults, port));
      text += health_notes(file.peek(regs::watchdog::kPort, port));
    }
    text += '\n';
  }
  return text;
}

}  // namespace apevp::gdb

#include "platforms/rv32/rv32_host.h"

#include <csignal>
#include <cstring>

#include "models/bus/address_map.h"
#include "models/bus/code_tag.h"
#include "platforms/config/text.h"
#include "platforms/config/units.h"
#include "platforms/rv32/boot_record.h"

namespace apevp::rv32 {
namespace {

constexpr Window kFinisher{APE_RV32_FINISHER, 0x1000};
constexpr Window kServices{APE_RV32_SERVICES, regs::kBoard.size};
constexpr Window kClint{APE_RV32_CLINT, 0x1'0000};
constexpr Window kPlic{APE_RV32_PLIC, 0x60'0000};
constexpr Window kUart{APE_RV32_UART, 8};

constexpr std::uint32_t kSp = 2;
constexpr std::uint32_t kA1 = 11;
constexpr int kSignalled = 128;
// Simulating this many takes about a second.
constexpr std::uint64_t kMostLooks = 500'000;

}  // namespace

Image::Home Rv32Host::home(const Platform& platform) {
  return {{APE_RV32_RAM, platform.host.memory}, "the board's RAM", "host.memory", "rv32"};
}

Rv32Host::Rv32Host(const sc_core::sc_module_name& name, const Platform& platform,
                   const ape_board& board, const Image& image, const FirmwareImage& firmware,
                   const Job& job, Time time_limit)
    : Host(name),
      image_(image),
      has_ecam_(platform.bus.has_config_space()),
      // A run with a limit ends by itself.
      patience_(time_limit < kEndOfTime ? kNever : std::max(kSecond, platform.nic.message_timeout)),
      console_(job.echo_of(board.node)),
      core_("core", {platform.host.clock, platform.host.quantum, time_limit}),
      ram_(home(platform).range, platform.host.memory_latency),
      plic_([this](bool high) { core_.set_interrupt(Cause::kExternalInterrupt, high); }),
      uart_(
          [this](char letter) {
            console_.append({&letter, 1});
          },
          [this](bool high) { plic_.set_level(APE_RV32_UART_SOURCE, high); }),
      memory_(
          "memory", [this](BusAccess& access) { return ram_.serve(access); },
          [this](std::uint64_t address, tlm::tlm_dmi& dmi) {
            return ram_.grant_dmi(address, dmi);
          }),
      messages_("messages", [this](BusAccess& access) { return take_message(access); }) {
  from_core_.register_b_transport(this, &Rv32Host::transport);
  from_core_.register_transport_dbg(this, &Rv32Host::transport_dbg);
  from_core_.register_get_direct_mem_ptr(this, &Rv32Host::get_direct_mem_ptr);
  core_.socket.bind(from_core_);
  ram_.admit = [this](const BusAccess& access) { return admit(access); };
  clint_.may_expire = [this] {
    const bool needless = boot().timer_is_precaution != 0 && looks_since_news_ != 0;
    given_up_ = needless || waits_in_vain();
    if (!given_up_) scheduler_.notify(news_);
    return !given_up_;
  };
  core_.on_unhandled_trap = [this] { crash(); };
  // By the convention of riscv-tests, the code comes doubled, with the lowest bit set.
  core_.on_trigger = [this](std::uint32_t value) {
    if (value != 0) exit(static_cast<int>(value % 2 == 1 ? value / 2 : value));
  };
  load(board, firmware, job);
}

void Rv32Host::load(const ape_board& board, const FirmwareImage& firmware, const Job& job) {
  const Window ram = ram_.range();
  const std::string record =
      boot_record(ram.offset + ram.size, core_.clock(), board, job.arguments, firmware);
  if (image_.size() + record.size() > ram.size) {
    throw InputError(fmt::format(
        "{}: it is too large: with its arguments and firmware it needs {} bytes; host.memory is {}",
        config::printable(image_.path()), image_.size() + record.size(), spell_size(ram.size)));
  }
  boot_address_ = static_cast<std::uint32_t>(ram.offset + ram.size - record.size());
  std::memcpy(ram_.at(boot_address_), record.data(), record.size());
  image_.copy_to(ram_.at(ram.offset));
  core_.start(image_.entry());
  core_.hart().set_register(kSp, boot_address_);
  core_.hart().set_register(kA1, boot_address_);
  if (const auto tohost = image_.symbols().address_of("tohost")) {
    core_.hart().set_trigger(static_cast<std::uint32_t>(*tohost));
  }
}

void Rv32Host::attach(HostBus& bus) {
  to_bus_.bind(bus.cpu);
  bus.memory.bind(memory_);
  bus.interrupts.bind(messages_);
}

bool Rv32Host::is_on_bus(std::uint64_t address) const {
  return address_map::kNic.holds(address) || address_map::kGpuRegisters.holds(address) ||
         (has_ecam_ && address_map::kEcam.holds(address));
}

void Rv32Host::transport(tlm::tlm_generic_payload& payload, sc_core::sc_time& delay) {
  const std::uint64_t address = payload.get_address();
  const bool on_bus = is_on_bus(address);
  if (on_bus || kUart.holds(address)) {
    if (payload.is_write()) {
      note_news();
    } else if (waits_in_vain() ||
               (!on_bus && patience_ != kNever && looks_since_news_ > kMostLooks)) {
      given_up_ = true;
      wait(news_);
    }
  }
  if (!on_bus) {
    const bool served = access_device(
        {payload.is_write(), false, address, payload.get_data_ptr(), payload.get_data_length()});
    return payload.set_response_status(served ? tlm::TLM_OK_RESPONSE
                                              : tlm::TLM_ADDRESS_ERROR_RESPONSE);
  }
  const CodeTag tag(payload,
                    {&image_.names(), core_.hart().registers().pc, image_.caller(core_.hart())});
  to_bus_->b_transport(payload, delay);
  // As on PCI, a read that nothing answers gives all ones and no trap. The bus has reported it.
  if (payload.is_response_error() && payload.is_read()) {
    std::memset(payload.get_data_ptr(), 0xFF, payload.get_data_length());
  }
  payload.set_response_status(tlm::TLM_OK_RESPONSE);
}

unsigned Rv32Host::transport_dbg(tlm::tlm_generic_payload& payload) {
  const std::uint64_t address = payload.get_address();
  if (is_on_bus(address) || ram_.range().holds(address)) return to_bus_->transport_dbg(payload);
  const BusAccess access{payload.is_write(), true, address, payload.get_data_ptr(),
                         payload.get_data_length()};
  return access_device(access) ? access.length : 0;
}

bool Rv32Host::get_direct_mem_ptr(tlm::tlm_generic_payload& payload, tlm::tlm_dmi& dmi) {
  return to_bus_->get_direct_mem_ptr(payload, dmi);
}

bool Rv32Host::access_device(const BusAccess& access) {
  const std::uint64_t address = access.address;
  if (access.length > 4) return false;
  if (kUart.holds(address)) return uart_.access(address - kUart.offset, access);
  if (kClint.holds(address)) return clint_.access(address - kClint.offset, access);
  if (kPlic.holds(address)) return plic_.access(address - kPlic.offset, access);
  if (kServices.holds(address)) return services_.access(address - kServices.offset, access);
  return kFinisher.holds(address) && access_finisher(access);
}

bool Rv32Host::access_finisher(const BusAccess& access) {
  if (!access.write) access.set_value(0);
  if (!access.write || access.address != kFinisher.offset) return true;
  if (access.debug) return false;
  const auto value = static_cast<std::uint32_t>(access.value());
  const std::uint32_t command = value & 0xFFFF;
  if (command == APE_RV32_FINISH_PASS) exit(0);
  if (command == APE_RV32_FINISH_FAIL) exit(static_cast<int>(value >> 16));
  if (command == APE_RV32_FINISH_RESET) {
    end(kSignalled + SIGHUP, "asked the finisher for a reset, which this board lacks," +
                                 image_.locate(core_.hart(), core_.hart().registers().pc));
  }
  return true;
}

bool Rv32Host::admit(const BusAccess& access) {
  if (access.debug ? !ram_.range().holds(access.address, access.length)
                   : !services_.admits_dma(access))
    return false;
  if (!access.write) return true;
  core_.memory_will_change(static_cast<std::uint32_t>(access.address), access.length);
  if (!access.debug) note_news();
  return true;
}

bool Rv32Host::take_message(const BusAccess& access) {
  if (!access.write || access.debug || access.value() >= Plic::kSources - APE_RV32_FIRST_MESSAGE) {
    return false;
  }
  interrupt(static_cast<std::uint32_t>(access.value()));
  return true;
}

void Rv32Host::interrupt(std::uint32_t vector) {
  note_news();
  plic_.pulse(APE_RV32_FIRST_MESSAGE + vector);
}

ape_boot Rv32Host::boot() const {
  ape_boot boot;
  std::memcpy(&boot, ram_.at(boot_address_), sizeof boot);
  return boot;
}

bool Rv32Host::waits_in_vain() {
  return ++looks_since_news_ > kMostLooks && scheduler_.now() - last_news_ > patience_;
}

void Rv32Host::note_news() {
  looks_since_news_ = 0;
  last_news_ = scheduler_.now();
  if (!std::exchange(given_up_, false)) return;
  clint_.release();
  scheduler_.notify(news_);
}

void Rv32Host::exit(int code) { end(code, fmt::format("exited with code {}", code)); }

void Rv32Host::crash() {
  const Hart& hart = core_.hart();
  const Trap trap = hart.trap().value();
  // Programs from `apevp cc` have their stack at the bottom of RAM.
  const Window below_ram{APE_RV32_RAM - 256 * kMebibyte, 256 * kMebibyte};
  const bool overflowed = below_ram.holds(trap.value) && below_ram.holds(hart.registers().x[kSp]);
  trapped_ = true;
  end(kSignalled + trap.signal(),
      fmt::format("unhandled trap: {}{}{}", trap.text(), image_.locate(hart, trap.pc),
                  overflowed ? "; the stack has overflowed" : ""));
}

void Rv32Host::end(int code, std::string state) {
  core_.halt();
  clint_.stop();
  console_.end_line();
  report_.exit_code = code;
  report_.state = std::move(state);
  report_.ended = scheduler_.now();
}

void Rv32Host::hang() {
  if (has_ended()) return;
  core_.catch_up(scheduler_.now());
  report_.state = report().state;
  report_.struck = true;
  report_.ended = scheduler_.now();
  core_.halt();
  clint_.stop();
  console_.end_line();
}

void Rv32Host::finish(Time end, Counters& counters) {
  core_.catch_up(end);
  report_ = report();
  report_.measured = windows().finish(has_ended() ? report_.ended : end, end);
  core_.settle(end);
  console_.end_line();
  counters.add("host_instructions", core_.hart().progress().retired);
}

void Rv32Host::survey(Survey& survey) {
  const std::uint64_t worked = std::max(metered_, core_.hart().worked());
  busy_.add(0, core_.clock().cycles(worked - std::exchange(metered_, worked)));
  survey.resource(Resource::kHost, 0, busy_);
}

std::string Rv32Host::activity() const {
  const Hart& hart = core_.hart();
  const char* doing = given_up_ ? "polling, or woken by its timer, to no effect"
                      : core_.state() == Core::State::kWaiting ? "asleep at wfi"
                      : core_.state() == Core::State::kSpinning
                          ? "spinning in a loop that changes nothing"
                          : "running";
  std::string text = doing + image_.locate(hart, hart.registers().pc);
  if (text == doing) text += fmt::format(" at pc {:#010x}", hart.registers().pc);
  if (given_up_) text += ". If that loop does end, give a --time-limit";
  if (hart.trap()) text += ", in the handler of this trap: " + hart.trap()->text();
  return text;
}

HostReport Rv32Host::report() const {
  HostReport report = report_;
  report.console = console_.text();
  if (!report.state.empty()) return report;
  const std::string awaited = config::printable(services_.string_at(boot().waiting_for));
  report.state = awaited.empty() ? activity() : "waiting for " + awaited;
  if (boot().awaited_vector != 0) report.awaited_interrupts = {boot().awaited_vector - 1};
  report.spinning = awaited.empty() && core_.state() == Core::State::kSpinning;
  return report;
}

}  // namespace apevp::rv32

#include "rtl/cosim/vectors.h"

#include <algorithm>
#include <cstring>

namespace apevp::cosim {

void write_vectors(Instance& instance, std::ostream& out) {
  // Verilator lists ports by size, so a test bench could not know their order.
  std::vector<plugin::Port> ports = instance.ports();
  std::sort(ports.begin(), ports.end(), [](const plugin::Port& one, const plugin::Port& other) {
    return one.input != other.input ? one.input : std::strcmp(one.name, other.name) < 0;
  });
  std::vector<Pin> pins;
  out << "//";
  for (const plugin::Port& port : ports) {
    if (std::strcmp(port.name, "clk_i") == 0) continue;
    pins.emplace_back(port.data, port.width);
    out << ' ' << port.name << ':' << port.width;
  }
  out << '\n';
  instance.add_probe([&out, pins](Time, Time) {
    std::string line;
    for (const Pin& pin : pins) {
      const auto digit_at = [&](unsigned index) {
        return pin.data()[index / 2] >> index % 2 * 4 & 15;
      };
      unsigned digits = (pin.width() + 3) / 4;
      while (digits > 1 && digit_at(digits - 1) == 0) --digits;
      while (digits > 0) line += "0123456789abcdef"[digit_at(--digits)];
      line += ' ';
    }
    line.back() = '\n';
    out << line;
  });
}

}  // namespace apevp::cosim

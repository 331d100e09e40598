#pragma once

#include "platforms/config/schema.h"
#include "platforms/study/study.h"

namespace apevp::study {

/// Reads the names and values of `set` and `vary`. Mistakes throw an InputError with their place.
class SettingReader {
 public:
  explicit SettingReader(config::Source source) : source_(std::move(source)) {}

  /// Whether this names one setting, and not a section or nothing.
  bool knows(const std::string& name) const;
  Setting read(const std::string& name, config::Node value);
  /// The same for a section too, whose entries may be nested.
  void read_into(std::vector<Setting>& settings, const std::string& name,
                 const config::Node& value);
  /// Names the nearest valid one.
  [[noreturn]] void refuse_name(const std::string& name, int line) const;

 private:
  Json read_key(const config::Node& entry);

  config::Source source_;
  Platform scratch_;
  config::Schema schema_{scratch_};
};

/// Throws an InputError that starts with the place.
[[noreturn]] void refuse_at(const config::Source& source, int line, const std::string& cause);

}  // namespace apevp::study

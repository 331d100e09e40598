#include "platforms/study/setting_reader.h"

#include <fmt/core.h>

#include <algorithm>

#include "platforms/config/settings.h"
#include "platforms/config/text.h"
#include "platforms/config/units.h"
#include "platforms/study/shell_words.h"

namespace apevp::study {
namespace {

using config::Node;
using Kind = Setting::Kind;

Kind kind_of(const std::string& name) {
  if (name == "platform") return Kind::kPlatform;
  if (name == "command") return Kind::kCommand;
  if (name == "seed") return Kind::kSeed;
  if (name == "arguments") return Kind::kArguments;
  return name.rfind("--", 0) == 0 ? Kind::kOption : Kind::kKey;
}

Json as_written(const Node& node) {
  if (node.kind == Node::Kind::kEmpty) return nullptr;
  if (node.kind == Node::Kind::kScalar) {
    const Json number = Json::parse(node.text, nullptr, false);
    return number.is_number() || number.is_boolean() ? number : Json(node.text);
  }
  Json value = node.kind == Node::Kind::kList ? Json::array() : Json::object();
  for (const Node& child : node.children) {
    (value.is_array() ? value.emplace_back() : value[child.key]) = as_written(child);
  }
  return value;
}

std::vector<std::string> words_in(const Node& node) {
  std::vector<std::string> words;
  if (node.kind == Node::Kind::kList) {
    for (const Node& word : node.children) words.push_back(word.scalar());
  } else {
    words = split_words(node.kind == Node::Kind::kScalar ? node.text : node.scalar());
  }
  return words;
}

}  // namespace

void refuse_at(const config::Source& source, int line, const std::string& cause) {
  throw InputError(fmt::format("{}: {}", source.at(line), cause));
}

bool SettingReader::knows(const std::string& name) const {
  return kind_of(name) != Kind::kKey || schema_.find(name) != nullptr;
}

Setting SettingReader::read(const std::string& name, Node value) {
  value.key = name == "--seed" ? "seed" : name;
  value.folder = source_.name.substr(0, source_.name.rfind('/') + 1);
  Setting setting{kind_of(value.key), std::move(value), {}};
  const Node& entry = setting.entry;
  try {
    if (setting.kind == Kind::kKey) {
      setting.value = read_key(entry);
    } else if (setting.kind == Kind::kSeed) {
      setting.value = parse_count(entry.scalar());
    } else if (setting.kind == Kind::kCommand || setting.kind == Kind::kArguments) {
      setting.words = words_in(entry);
      setting.value = join_words(setting.words);
    } else {
      setting.value = setting.kind == Kind::kOption ? as_written(entry) : Json(entry.text);
      setting.words = {entry.scalar()};
    }
    for (const std::string& word : setting.words) {
      if (word.find('\0') != std::string::npos) throw InputError("a word cannot hold a NUL");
    }
  } catch (const config::PartError& error) {
    refuse_at(source_, error.line, fmt::format("{}: {}", name, error.what()));
  } catch (const InputError& error) {
    refuse_at(source_, entry.line, fmt::format("{}: {}", config::printable(name), error.what()));
  }
  return setting;
}

// A value that depends on other keys is checked later, with each point's platform.
Json SettingReader::read_key(const Node& entry) {
  const config::Binding& binding = schema_.find(entry.key)->value;
  if (binding.reads_other_keys) return as_written(entry);
  binding.read(entry);
  return binding.write();
}

void SettingReader::read_into(std::vector<Setting>& settings, const std::string& name,
                              const Node& value) {
  if (!knows(name)) {
    if (value.kind != Node::Kind::kMap || value.children.empty()) refuse_name(name, value.line);
    for (const Node& child : value.children) read_into(settings, name + '.' + child.key, child);
    return;
  }
  Setting setting = read(name, value);
  for (const Setting& earlier : settings) {
    if (earlier.entry.key != setting.entry.key) continue;
    refuse_at(source_, value.line,
              fmt::format("key {} is repeated; it first appears at {}", config::quote(name),
                          source_.at(earlier.entry.line)));
  }
  settings.push_back(std::move(setting));
}

void SettingReader::refuse_name(const std::string& name, int line) const {
  Node map;
  map.children.push_back({Node::Kind::kEmpty, line, name, {}, {}});
  try {
    config::Settings().add(map, source_);
  } catch (const InputError& error) {
    if (name.find('.') != std::string::npos) throw;
    throw InputError(fmt::format(
        "{}\nbesides platform keys, a study takes platform, command, seed, arguments, and options "
        "of the command, such as --path",
        error.what()));
  }
  refuse_at(source_, line, "unknown key " + config::quote(name));
}

}  // namespace apevp::study

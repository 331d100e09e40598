#include "platforms/config/loader.h"

#include <fmt/core.h>

#include <algorithm>
#include <filesystem>

#include "platforms/config/nearest.h"
#include "platforms/config/presets.h"
#include "platforms/config/read_file.h"
#include "platforms/config/settings.h"
#include "platforms/config/text.h"

namespace apevp {
namespace config {
namespace {

namespace fs = std::filesystem;

constexpr std::size_t kLongestChain = 16;
constexpr const char* kBaseKey = "base";

/// A preset or a file, not yet parsed.
struct Input {
  Source source;
  std::string text;
  /// Equal for two paths to one file.
  std::string identity;
  /// Where its `base` is looked for.
  fs::path folder;
};

struct Layer {
  Input input;
  Node keys;
};

Input preset_input(const std::string& name) {
  return {{"preset " + name}, std::string(presets().at(name)), name, {}};
}

Input open_input(const std::string& name, const fs::path& folder) {
  const bool bare = name.find_first_of("/.") == std::string::npos;
  // The card's own name, APEnet+, is a fair way to ask for its preset.
  const std::string spelled_out = replace_all(name, "+", "-plus");
  for (const std::string& preset : preset_names()) {
    if (bare && loose_form(preset) == loose_form(spelled_out)) return preset_input(preset);
  }
  const fs::path path = folder / name;
  std::error_code ignored;
  if (bare && (name.empty() || !fs::exists(path, ignored))) {
    throw InputError(fmt::format("{} is neither a file nor a preset ({}); did you mean {}?",
                                 quote(name), one_of(preset_names()),
                                 nearest_name(spelled_out, preset_names())));
  }
  // Not inside the braces: if it threw there, GCC 12 would destroy the nested aggregate twice.
  std::string text = read_file(path.string(), kLargestDocument);
  return {{path.string()},
          std::move(text),
          "file " + fs::weakly_canonical(path, ignored).string(),
          path.parent_path()};
}

Layer parse_layer(Input input) {
  Node keys = parse_document(input.text, input.source);
  if (keys.kind == Node::Kind::kEmpty) {
    throw InputError(fmt::format("{}: the file is empty; the shortest platform is 'base: {}'",
                                 input.source.at(1), kDefaultPreset));
  }
  if (keys.kind != Node::Kind::kMap) {
    throw InputError(fmt::format("{}: a platform is a map of keys, such as 'base: {}'",
                                 input.source.at(keys.line), kDefaultPreset));
  }
  return {std::move(input), std::move(keys)};
}

Input open_base(const Node& base, const std::vector<Layer>& chain) {
  const Input& child = chain.back().input;
  try {
    Input input = open_input(base.scalar(), child.folder);
    std::string route;
    bool loops = false;
    for (const Layer& layer : chain) {
      route += printable(layer.input.source.name) + " -> ";
      loops = loops || layer.input.identity == input.identity;
    }
    route += printable(input.source.name);
    if (loops) throw InputError("the bases form a loop: " + route);
    if (chain.size() > kLongestChain) {
      throw InputError(fmt::format("more than {} bases in a row: {}", kLongestChain, route));
    }
    return input;
  } catch (const InputError& error) {
    throw InputError(fmt::format("{}: {}: {}", child.source.at(base.line), kBaseKey, error.what()));
  }
}

// The named platform, then its base, and so on down to the default preset.
std::vector<Layer> read_chain(const std::string& name, const fs::path& folder) {
  std::vector<Layer> chain{parse_layer(open_input(name, folder))};
  while (chain.back().input.identity != kDefaultPreset) {
    std::vector<Node>& entries = chain.back().keys.children;
    const auto base = std::find_if(entries.begin(), entries.end(),
                                   [](const Node& entry) { return entry.key == kBaseKey; });
    Input input = base == entries.end() ? preset_input(kDefaultPreset) : open_base(*base, chain);
    if (base != entries.end()) entries.erase(base);
    chain.push_back(parse_layer(std::move(input)));
  }
  return chain;
}

}  // namespace

Override parse_override(const std::string& text) {
  const std::size_t equals = text.find('=');
  const std::string key(trim(text.substr(0, equals)));
  if (equals == std::string::npos || key.empty()) {
    throw InputError(
        fmt::format("--set {}: expected KEY=VALUE, such as link.lanes=2", quote(text)));
  }
  const Source source{"--set " + key, false};
  if (key == kBaseKey)
    throw InputError("--set base: only a file has a base; name the platform itself");
  Node entry = parse_document(text.substr(equals + 1), source);
  entry.key = key;
  return {std::move(entry), source};
}

BasePlatform::BasePlatform(const std::string& preset_or_path, const std::string& folder) {
  const std::vector<Layer> chain = read_chain(preset_or_path, folder);
  auto settings = std::make_shared<Settings>();
  for (auto layer = chain.rbegin(); layer != chain.rend(); ++layer) {
    settings->add(layer->keys, layer->input.source);
    settings->close_layer();
  }
  settings_ = std::move(settings);
}

Platform BasePlatform::with(const std::vector<Override>& overrides) const {
  Settings settings = *settings_;
  for (const Override& each : overrides) {
    Node map;
    map.children.push_back(each.entry);
    settings.add(map, each.source);
  }
  settings.close_layer();
  return settings.resolve();
}

}  // namespace config

Platform load_platform(const std::string& preset_or_path,
                       const std::vector<std::string>& overrides) {
  std::vector<config::Override> parsed(overrides.size());
  std::transform(overrides.begin(), overrides.end(), parsed.begin(), config::parse_override);
  return config::BasePlatform(preset_or_path, "").with(parsed);
}

std::vector<std::string> preset_names() {
  std::vector<std::string> names;
  for (const auto& preset : config::presets()) names.push_back(preset.first);
  return names;
}

}  // namespace apevp

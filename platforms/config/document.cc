#include "platforms/config/document.h"

#include <fmt/core.h>
#include <yaml-cpp/eventhandler.h>
#include <yaml-cpp/exceptions.h>
#include <yaml-cpp/node/node.h>  // else clang-tidy takes parser.h's `class Node;` for ours
#include <yaml-cpp/parser.h>

#include <algorithm>
#include <map>
#include <optional>
#include <sstream>

#include "platforms/config/input_error.h"
#include "platforms/config/text.h"
#include "platforms/config/units.h"

namespace apevp::config {
namespace {

// Works from the parser's events because yaml-cpp's own tree keeps repeated keys, allows cycles and
// is complete before any limit can be applied.
class TreeBuilder final : public YAML::EventHandler {
 public:
  explicit TreeBuilder(const Source& source) : source_(source) {}
  Node take_root() { return std::move(root_); }

  void OnDocumentStart(const YAML::Mark& mark) override {
    line_ = mark.line + 1;
    if (started_) refuse("text follows the end of the YAML document; only one document is read");
    started_ = true;
  }
  void OnDocumentEnd() override {}
  void OnNull(const YAML::Mark& mark, YAML::anchor_t anchor) override {
    add(begin(Node::Kind::kEmpty, mark, ""), anchor);
  }
  void OnScalar(const YAML::Mark& mark, const std::string& tag, YAML::anchor_t anchor,
                const std::string& text) override {
    Node node = begin(Node::Kind::kScalar, mark, tag);
    node.text = text;
    add(std::move(node), anchor);
  }
  void OnAlias(const YAML::Mark& mark, YAML::anchor_t anchor) override {
    line_ = mark.line + 1;
    const auto target = anchors_.find(anchor);
    if (target == anchors_.end()) refuse("an alias refers to the value that contains it");
    charge_for_copy(target->second, open_.size());
    Node copy = target->second;
    copy.line = line_;
    add(std::move(copy), YAML::NullAnchor);
  }
  void OnSequenceStart(const YAML::Mark& mark, const std::string& tag, YAML::anchor_t anchor,
                       YAML::EmitterStyle::value) override {
    open_.push_back({begin(Node::Kind::kList, mark, tag), anchor, {}, {}});
  }
  void OnMapStart(const YAML::Mark& mark, const std::string& tag, YAML::anchor_t anchor,
                  YAML::EmitterStyle::value) override {
    open_.push_back({begin(Node::Kind::kMap, mark, tag), anchor, {}, {}});
  }
  void OnSequenceEnd() override { close(); }
  void OnMapEnd() override { close(); }

 private:
  struct Collection {
    Node node;
    YAML::anchor_t anchor;
    std::optional<Node> pending_key;
    std::map<std::string, int> key_lines;
  };

  [[noreturn]] void refuse(const std::string& cause) const {
    throw InputError(fmt::format("{}: {}", source_.at(line_), cause));
  }

  void charge(std::size_t nodes, std::size_t depth) {
    if (depth > kDeepestNesting) refuse(fmt::format("nested more than {} deep", kDeepestNesting));
    if ((nodes_ += nodes) > kMostNodes) {
      refuse(fmt::format("more than {} keys and values, with aliases expanded", kMostNodes));
    }
  }

  void charge_for_copy(const Node& node, std::size_t depth) {
    charge(node.key.empty() ? 1 : 2, depth);
    if ((copied_bytes_ += node.key.size() + node.text.size()) > kLargestDocument) {
      refuse(fmt::format("aliases expand to more than {}", spell_size(kLargestDocument)));
    }
    for (const Node& child : node.children) charge_for_copy(child, depth + 1);
  }

  Node begin(Node::Kind kind, const YAML::Mark& mark, const std::string& tag) {
    line_ = mark.line + 1;
    const bool untagged = tag.empty() || tag == "?" || tag == "!";
    if (!untagged) refuse(fmt::format("YAML tags such as {} are not supported", quote(tag)));
    charge(1, open_.size());
    return {kind, line_, {}, {}, {}};
  }

  void close() {
    Collection done = std::move(open_.back());
    open_.pop_back();
    add(std::move(done.node), done.anchor);
  }

  void add(Node node, YAML::anchor_t anchor) {
    if (anchor != YAML::NullAnchor) anchors_[anchor] = node;
    if (open_.empty()) {
      root_ = std::move(node);
      return;
    }
    Collection& parent = open_.back();
    if (parent.node.kind == Node::Kind::kMap) {
      if (!parent.pending_key) return add_key(parent, std::move(node));
      node.key = std::move(parent.pending_key->text);
      node.line = parent.pending_key->line;
      parent.pending_key.reset();
    }
    parent.node.children.push_back(std::move(node));
  }

  void add_key(Collection& map, Node key) {
    line_ = key.line;
    if (key.text.empty()) refuse("a key must be a name");
    if (key.text == "<<") refuse("the merge key '<<' is not supported; write the keys out");
    if (const auto [first, fresh] = map.key_lines.emplace(key.text, key.line); !fresh) {
      refuse(fmt::format("key {} is repeated; it first appears at {}", quote(key.text),
                         source_.at(first->second)));
    }
    map.pending_key = std::move(key);
  }

  const Source& source_;
  int line_ = 1;
  bool started_ = false;
  std::size_t nodes_ = 0;
  std::size_t copied_bytes_ = 0;
  std::vector<Collection> open_;
  std::map<YAML::anchor_t, Node> anchors_;
  Node root_;
};

// yaml-cpp takes some control characters for the end of the input, and would drop the rest unread.
void refuse_binary(const std::string& text, const Source& source) {
  int line = 1;
  for (const char letter : text) {
    const auto byte = static_cast<unsigned char>(letter);
    if (letter == '\n') ++line;
    if (byte >= ' ' || letter == '\n' || letter == '\t') continue;
    throw InputError(
        fmt::format("{}: this is not text: it holds the byte {:#04x}", source.at(line), byte));
  }
}

// YAML takes a no-break space for a letter, so the key runs on and the error shows somewhere else.
void refuse_no_break_spaces(const std::vector<std::string>& lines, const Source& source) {
  for (std::size_t index = 0; index < lines.size(); ++index) {
    const std::string_view line = std::string_view(lines[index]).substr(0, lines[index].find('#'));
    const std::size_t colon = line.find(':');
    if (colon == std::string::npos || line.find("\u00a0") > colon + 1) continue;
    throw InputError(
        fmt::format("{}: a no-break space (U+00A0) is next to this key; use a plain space",
                    source.at(static_cast<int>(index) + 1)));
  }
}

void refuse_code_fence(const std::vector<std::string>& lines, const Source& source) {
  for (std::size_t index = 0; index < lines.size(); ++index) {
    const std::string_view start = trim(lines[index]).substr(0, 3);
    if (start != "```" && start != "~~~") continue;
    throw InputError(fmt::format("{}: this is a Markdown code fence, not YAML; remove the line",
                                 source.at(static_cast<int>(index) + 1)));
  }
}

// Only a line that the parser has refused is judged, since a tab may indent inside brackets.
std::string cause_of(const YAML::Exception& error, const std::vector<std::string>& lines) {
  const auto index = static_cast<std::size_t>(error.mark.line);
  const std::string line = index < lines.size() ? lines[index] : "";
  const bool tabbed = line.find('\t') < line.find_first_not_of(" \t");
  return printable(error.msg) + (tabbed ? "; the line is indented with a tab, so use spaces" : "");
}

}  // namespace

const std::string& Node::scalar() const {
  if (kind == Kind::kList) throw InputError("expected one value, not a list");
  if (kind == Kind::kMap) throw InputError("expected one value, not a map");
  if (trim(text).empty()) throw InputError("the value is missing");
  return text;
}

const Node* Node::find(std::string_view name) const {
  const auto entry = std::find_if(children.begin(), children.end(),
                                  [name](const Node& child) { return child.key == name; });
  return entry == children.end() ? nullptr : &*entry;
}

std::string Source::at(int line) const {
  return has_lines ? fmt::format("{}:{}", printable(name), line) : printable(name);
}

Node parse_document(const std::string& text, const Source& source) {
  const bool utf16 = text.rfind("\xFF\xFE", 0) == 0 || text.rfind("\xFE\xFF", 0) == 0;
  // yaml-cpp does not end a line at a lone CR, so a comment would swallow the keys after it.
  const std::string lines = utf16 ? text : replace_all(replace_all(text, "\r\n", "\n"), "\r", "\n");
  if (!utf16) refuse_binary(lines, source);
  const auto file_lines =
      utf16 || !source.has_lines ? std::vector<std::string>{} : split(lines, '\n');
  refuse_code_fence(file_lines, source);
  refuse_no_break_spaces(file_lines, source);
  std::istringstream stream(lines);
  TreeBuilder builder(source);
  try {
    YAML::Parser parser(stream);
    // The second call finds nothing, or the builder refuses what it finds.
    if (parser.HandleNextDocument(builder)) parser.HandleNextDocument(builder);
  } catch (const YAML::Exception& error) {
    throw InputError(fmt::format("{}: not valid YAML: {}",
                                 source.at(std::max(error.mark.line, 0) + 1),
                                 cause_of(error, file_lines)));
  }
  return builder.take_root();
}

}  // namespace apevp::config

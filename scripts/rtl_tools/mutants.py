"""Lists every small change that can be made to the logic of a SystemVerilog file."""

import re
from dataclasses import dataclass
from pathlib import Path
from typing import Iterator

from rtl_tools.sources import without_comments

TOKEN = re.compile(r"\d*'[sS]?[bdhoBDHO][0-9a-fA-F_]+|'[01]|[$`]?\w+(?:::\w+)?"
                   r"|<<<|>>>|<<|>>|<=|>=|==|!=|&&|\|\||\+\+|--|[-+|&^]=|[-+]:|\S")
DECLARATION = re.compile(
    r"(module|package|typedef|parameter|localparam|input|output|logic|wire|int|bit|genvar|import"
    r"|function|(\w+::)?\w+_[te])$")
ASSERTION = re.compile(r"(assert|assume|cover|\$(error|fatal|warning|display|stop))$")
# These end a statement, or start one that needs no semicolon.
BOUNDARY = {";", "begin", "end", "else", "endcase", "endfunction", "endmodule", "endpackage"}
OPENING, CLOSING = set("([{"), set(")]}")
SWAPS = {"&&": "||", "||": "&&", "&": "|", "|": "&", "^": "|", "+": "-", "-": "+", "==": "!=",
         "!=": "==", "<": "<=", "<=": "<", ">": ">=", ">=": ">", "<<": ">>", ">>": "<<"}
# Where a term that is dropped ends: at an operator that binds no tighter than the one before it.
TERM_ENDS = {"||": {"||"}, "&&": {"||", "&&"}, "|": {"||", "&&", "|"},
             "^": {"||", "&&", "|", "^"}, "&": {"||", "&&", "|", "^", "&"}}


@dataclass(frozen=True)
class Token:
    text: str
    start: int
    end: int


@dataclass(frozen=True)
class Mutant:
    path: Path
    start: int
    end: int
    new: str

    def apply(self, text: str) -> str:
        return text[:self.start] + self.new + text[self.end:]

    def describe(self, text: str) -> str:
        """LINE: what changes, and then the line as it becomes."""
        line = text.count("\n", 0, self.start)
        old, new = (" ".join(part.split()) for part in (text[self.start:self.end], self.new))
        change = f"'{old}' becomes '{new}'" if new else f"'{old}' is dropped"
        return f"{line + 1}: {change}\n    {self.apply(text).splitlines()[line].strip()}"


def end_of_group(tokens: list[Token], index: int, stops: set[str]) -> int:
    """The first token from `index` on that is one of `stops` or closes the enclosing bracket."""
    depth = 0
    while index < len(tokens):
        text = tokens[index].text
        if depth == 0 and (text in stops or text in CLOSING):
            break
        depth += (text in OPENING) - (text in CLOSING)
        index += 1
    return index


def statements(text: str) -> Iterator[list[Token]]:
    """Those that make logic. What is under `ifdef` or `ifndef` only checks it."""
    text = re.sub(r"`ifn?def.*?`endif", lambda found: " " * len(found[0]), without_comments(text),
                  flags=re.DOTALL)
    tokens = [Token(found[0], found.start(), found.end()) for found in TOKEN.finditer(text)]
    index = 0
    while index < len(tokens):
        # The label of a block is not the start of a statement.
        index += 2 if tokens[index].text == ":" else 0
        end = end_of_group(tokens, index, BOUNDARY)
        statement, index = tokens[index:end], end + 1
        words = [token.text for token in statement]
        if not words or DECLARATION.match(words[0]) or any(map(ASSERTION.match, words)):
            continue
        # By convention, a signal of this name only tells the linter what is ignored.
        if words[0] != "assign" or not words[1].startswith("unused"):
            yield statement


def logic_of(statement: list[Token]) -> Iterator[int]:
    """The tokens outside loop headers, sensitivity lists, parameter lists and selects.

    A change in a select mostly reads or writes outside the vector, which synthesis leaves open.
    """
    index = 0
    while index < len(statement):
        text = statement[index].text
        if text in ("for", "@", "#", "["):
            index = end_of_group(statement, index + (1 if text == "[" else 2), set())
        else:
            yield index
        index += 1


def changed_constant(text: str) -> str | None:
    """The constant with its lowest bit flipped."""
    if text in ("'0", "'1"):
        return "'1" if text == "'0" else "'0"
    if text.isdigit():
        return str(int(text) ^ 1)
    if based := re.fullmatch(r"(\d*'[sS]?([bdhoBDHO]))([0-9a-fA-F_]+)", text):
        radix, form = {"b": (2, "b"), "o": (8, "o"), "d": (10, "d"), "h": (16, "X")}[
            based[2].lower()]
        return based[1] + format(int(based[3].replace("_", ""), radix) ^ 1, form)
    return None


def changes_in(statement: list[Token], text: str) -> Iterator[tuple[int, int, str]]:
    words = [token.text for token in statement] + [""]
    assignment = end_of_group(statement, 0, {"=", "<="})
    for index in logic_of(statement):
        token = statement[index]
        if index == assignment:
            continue
        follows_operand = index > 0 and re.search(r"[\w)\]}]$", words[index - 1]) is not None
        if token.text in SWAPS:
            yield token.start, token.end, SWAPS[token.text]
        if token.text in ("!", "~"):
            yield token.start, token.end, ""
        # To negate `(!name)` is to drop its `!`, which is a mutant already.
        if token.text == "if" and words[index + 2:index + 5:2] != ["!", ")"]:
            condition = statement[index + 1:end_of_group(statement, index + 2, set()) + 1]
            start, end = condition[0].start, condition[-1].end
            yield start, end, f"(!{text[start:end]})"
        if token.text == "?":
            yield token.start, token.end, "== '0 ?"
        if token.text in TERM_ENDS and follows_operand:
            last = end_of_group(statement, index + 1, TERM_ENDS[token.text] | {"?", ":", ","}) - 1
            yield token.start, statement[last].end, ""
        # A number before a quote is the width of a cast, and one before a brace a repeat count.
        if words[index + 1] not in ("'", "{") and (constant := changed_constant(token.text)):
            yield token.start, token.end, constant


def mutants_of(path: Path) -> list[Mutant]:
    text = path.read_text()
    return [Mutant(path, *change)
            for statement in statements(text) for change in changes_in(statement, text)]

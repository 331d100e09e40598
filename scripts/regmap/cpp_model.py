"""The C++ view: constants, fields and the tables that drive the models' register decoders."""
from typing import Iterator

from .description import Description, Device, Enum, Field


def _camel(name: str) -> str:
    return "".join(word.capitalize() for word in name.split("_"))


def _fields(prefix: str, fields: list[Field]) -> Iterator[str]:
    for field in fields:
        name = _camel(f"{prefix}_{field.name}")
        yield f"inline constexpr Field k{name}{{{field.lsb}, {field.width}}};"


def _table(kind: str, name: str, rows: list[str]) -> Iterator[str]:
    yield f"inline constexpr std::array<{kind}, {len(rows)}> k{name}Table{{{{{', '.join(rows)}}}}};"
    yield f"inline constexpr auto k{name} = SpecList<{kind}>::of(k{name}Table);"


def _field_names(prefix: str, fields: list[Field]) -> Iterator[str]:
    rows = [f'{{"{field.name}", {{{field.lsb}, {field.width}}}}}' for field in fields]
    yield from _table("FieldSpec", f"{_camel(prefix)}Fields", rows)


def _enum(enum: Enum) -> Iterator[str]:
    name = _camel(enum.name)
    yield f"enum class {name} : std::uint8_t {{"
    yield from (f"  k{_camel(value.name)} = {value.value}," for value in enum.values)
    yield "};"
    for function, text in (("name_of", "name"), ("describe", "doc")):
        yield f"constexpr const char* {function}({name} value) {{\n  switch (value) {{"
        for value in enum.values:
            yield f'    case {name}::k{_camel(value.name)}: return "{getattr(value, text)}";'
        yield '  }\n  return "unknown";\n}'


def _device(device: Device) -> Iterator[str]:
    name = _camel(device.name)
    for window in device.windows:
        yield (f"inline constexpr Window k{name}{_camel(window.name)}"
               f"{{{window.offset:#x}, {window.size:#x}}};")
    yield from _table("WindowSpec", f"{name}Windows", [
        f'{{"{window.name}", k{name}{_camel(window.name)}}}' for window in device.windows])
    registers: list[str] = []
    blocks: list[str] = []
    for block in device.blocks:
        yield f"namespace {block.name} {{"
        yield f"inline constexpr BlockId kBlock{{{len(blocks)}}};"
        for register in block.registers:
            yield f"inline constexpr RegisterId k{_camel(register.name)}{{{len(registers)}}};"
            yield from _fields(register.name, register.fields)
            fields = "{}"
            if register.fields:
                yield from _field_names(register.name, register.fields)
                fields = f"{block.name}::k{_camel(register.name)}Fields"
            registers.append(
                f'  {{"{register.name}", {len(blocks)}, {register.offset:#x}, '
                f"{register.width // 8}, {register.count}, Access::k{_camel(register.access)}, "
                f"{register.reset:#x}U, {register.mask:#x}U, {fields}}},")
        yield f"}}  // namespace {block.name}"
        blocks.append(f'  {{"{block.name}", {block.type:#x}, {block.version}, {block.offset:#x}, '
                      f"{block.instances}, {block.stride:#x}}},")
    yield from (f"inline constexpr BlockSpec k{name}Blocks[] = {{", *blocks, "};")
    yield from (f"inline constexpr RegisterSpec k{name}Registers[] = {{", *registers, "};")
    yield (f"inline constexpr DeviceSpec k{name}{{{device.size:#x}, k{name}Blocks, {len(blocks)}, "
           f"k{name}Registers, {len(registers)}, k{name}Windows}};")


def register_map(description: Description) -> Iterator[str]:
    yield "// Generated from the register description. Do not edit."
    yield from ("#pragma once", "", '#include "models/base/register_spec.h"', "")
    yield "namespace apevp::regs {"
    for constant in description.constants:
        kind = "std::uint64_t" if constant.value >> 32 else "std::uint32_t"
        yield f"inline constexpr {kind} k{_camel(constant.name)} = {constant.value:#x};"
    for enum in description.enums:
        yield from _enum(enum)
    for record in description.records:
        yield f"using {_camel(record.name)} = Bits<{record.bits}>;"
        yield f"namespace {record.name} {{"
        yield from _fields("", record.fields)
        yield from _field_names("", record.fields)
        yield f"}}  // namespace {record.name}"
    for device in description.devices:
        yield from _device(device)
    yield "}  // namespace apevp::regs"

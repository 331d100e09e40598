"""The SystemVerilog view: a package of constants, enums, packed structs and offsets."""
from typing import Iterator

from .description import Description, Field


def _parameter(name: str, value: int) -> str:
    bits = 64 if value >> 32 else 32
    return f"  localparam logic [{bits - 1}:0] {name.upper()} = {bits}'h{value:X};"


def _struct(name: str, bits: int, fields: list[Field]) -> Iterator[str]:
    yield "  typedef struct packed {"
    top = bits
    for field in sorted(fields, key=lambda field: -field.lsb):
        end = field.lsb + field.width
        if top > end:
            yield f"    logic [{top - end - 1}:0] reserved_{end};"
        # The suffix keeps names such as `type` and `tag` clear of the language's keywords.
        yield f"    logic [{field.width - 1}:0] {field.name}_f;"
        top = field.lsb
    if top:
        yield f"    logic [{top - 1}:0] reserved_0;"
    yield f"  }} {name}_t;"


def package(description: Description) -> Iterator[str]:
    yield "// Generated from the register description. Do not edit."
    yield "// No one block uses every constant."
    yield from ("/* verilator lint_off UNUSEDPARAM */", "package ape_pkg;")
    for constant in description.constants:
        yield _parameter(constant.name, constant.value)
    for enum in description.enums:
        yield from (_parameter(f"{enum.name}_{v.name}", v.value) for v in enum.values)
    for record in description.records:
        yield from _struct(record.name, record.bits, record.fields)
    for device in description.devices:
        for window in device.windows:
            yield _parameter(f"{device.name}_{window.name}", window.offset)
        for block in device.blocks:
            for name in ("type", "version", "offset", "stride"):
                yield _parameter(f"{block.name}_block_{name}", getattr(block, name))
            for register in block.registers:
                name = f"{block.name}_{register.name}"
                yield _parameter(name, register.offset)
                if register.fields:
                    yield from _struct(name, register.width, register.fields)
    yield from ("endpackage", "/* verilator lint_on UNUSEDPARAM */")

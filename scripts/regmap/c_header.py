"""The C views: ape/status.h for applications, ape/registers.h for drivers and firmware."""
from typing import Iterator

from .description import BLOCK_HEADER, Description, Field

NOTICE = "/* Generated from the register description. Do not edit. */"


def _define(name: str, value: int) -> str:
    return f"#define APE_{name.upper()} {value:#x}{'ull' if value >> 32 else 'u'}"


def _fields(prefix: str, fields: list[Field]) -> Iterator[str]:
    for field in fields:
        name = f"APE_{prefix}_{field.name}".upper()
        yield f"#define {name}_LSB {field.lsb}"
        yield f"#define {name}_WIDTH {field.width}"


def status(description: Description) -> Iterator[str]:
    (enum,) = (enum for enum in description.enums if enum.name == "status")
    names = ["APE_OK" if v.value == 0 else f"APE_ERR_{v.name.upper()}" for v in enum.values]
    yield from (NOTICE, "#ifndef APE_STATUS_H", "#define APE_STATUS_H", "", "enum ape_status {")
    for name, value in zip(names, enum.values):
        yield f"  {name} = {value.value}, /* {value.doc} */"
    yield from ("};", "", "#define APE_FOR_EACH_STATUS(X) \\")
    for name, value in zip(names, enum.values):
        yield f'  X({name}, "{value.doc}") \\'
    yield from ("", "#endif")


def registers(description: Description) -> Iterator[str]:
    yield from (NOTICE, "#ifndef APE_REGISTERS_H", "#define APE_REGISTERS_H", "")
    for constant in description.constants:
        yield _define(constant.name, constant.value)
    for index, (name, _) in enumerate(BLOCK_HEADER):
        yield _define(f"block_{name}", 4 * index)
    for enum in description.enums:
        if enum.name != "status":
            yield f"\n/* {enum.doc} */"
            yield from (_define(f"{enum.name}_{v.name}", v.value) for v in enum.values)
            yield f"#define APE_FOR_EACH_{enum.name.upper()}(X) " + " ".join(
                f'X({v.value}, "{v.name}", "{v.doc}")' for v in enum.values)
    for record in description.records:
        yield f"\n/* {record.doc} */"
        yield _define(f"{record.name}_bytes", record.bits // 8)
        yield from _fields(record.name, record.fields)
    for device in description.devices:
        yield f"\n/* {device.doc} */"
        yield _define(f"{device.name}_size", device.size)
        for window in device.windows:
            yield _define(f"{device.name}_{window.name}", window.offset)
            yield _define(f"{device.name}_{window.name}_size", window.size)
        for block in device.blocks:
            yield f"\n/* {block.doc} */"
            for name in ("type", "version", "offset", "stride"):
                yield _define(f"{block.name}_block_{name}", getattr(block, name))
            for register in block.registers:
                yield _define(f"{block.name}_{register.name}", register.offset)
                if register.count > 1:
                    yield _define(f"{block.name}_{register.name}_count", register.count)
                yield from _fields(f"{block.name}_{register.name}", register.fields)
    yield from ("", "#endif")

"""usage: python3 -m regmap DESCRIPTION DIRECTORY"""
import argparse
import sys
from pathlib import Path

from . import c_header, cpp_model, manual, svd, systemverilog, wireshark
from .description import DescriptionError, load

VIEWS = {
    "ape/status.h": c_header.status,
    "ape/registers.h": c_header.registers,
    "register_map.h": cpp_model.register_map,
    "ape_pkg.sv": systemverilog.package,
    "registers.md": manual.page,
    "apenet.svd": svd.document,
    "apelink.lua": wireshark.dissector,
}


def main() -> int:
    parser = argparse.ArgumentParser(prog="regmap", description="Writes " + ", ".join(VIEWS))
    parser.add_argument("description", type=Path)
    parser.add_argument("directory", type=Path)
    arguments = parser.parse_args()
    try:
        description = load(arguments.description)
    except DescriptionError as error:
        print(f"{arguments.description}: {error}", file=sys.stderr)
        return 2
    for name, view in VIEWS.items():
        path = arguments.directory / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text("\n".join(view(description)) + "\n", encoding="utf-8")
    return 0


sys.exit(main())

"""The path of a trace file or of a vendor dump in, its recording out."""

from pathlib import Path

from davsim.base.files import PathLike
from davsim.traces.recording import Recording


def is_dump(path: PathLike) -> bool:
    return Path(path).is_dir() or ".dump" in Path(path).suffixes[-2:]


def open_recording(path: PathLike, dump_chip: PathLike | None = None) -> Recording:
    """A trace file, or a folder of the vendor simulator's dumps, or a file in such a folder."""
    if is_dump(path):
        from davsim._interop import vendor_dump

        return vendor_dump.load(path, dump_chip)
    from davsim.traces.stored import hdf5

    return hdf5.load(path)

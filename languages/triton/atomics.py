"""Bridges the one known gap between the two packages: an atomic update in a kernel that also has a `tl.dot`.

The front end writes it over buffers. The compiler is newer, and when it splits a kernel between cube and vector cores
it follows only stores of tensors: it loses the product, or has both vector cores add it. Later front ends write such
a store.
"""

import re

_UPDATE = re.compile(
    r"^(?P<indent> *)linalg\.generic .* ins\((?P<target>%\w+), (?P<value>%\w+) : .*\) "
    r'outs\((?P=target) : (?P<type>.*)\) attrs = +\{GenericAtomicRMW = "f?(?P<kind>add|max|min)".*\n'
    r"(?:.*\n)*?(?P=indent)\} (?P<location>loc\(.*\))\n",
    re.MULTILINE,
)


def with_atomics_as_stores(module: str) -> str:
    """`module` is what the front end hands to the compiler."""
    if not re.search(r"linalg\.(?:batch_)?matmul", module):
        return module

    def as_store(update: re.Match[str]) -> str:
        tensor = _tensor_behind(update["value"], module[: update.start()], f"%atomic_{update.start()}")
        if tensor is None:
            return update[0]
        lines, value = tensor
        store = f"hivm.hir.store ins({value}) outs({update['target']} : {update['type']}) atomic = <{update['kind']}>"
        return "".join(f"{update['indent']}{line} {update['location']}\n" for line in (*lines, store))

    return _UPDATE.sub(as_store, module)


def _tensor_behind(buffer: str, earlier: str, name: str) -> tuple[list[str], str] | None:
    """The lines that give the tensor whose values a buffer holds, and that tensor with its type.

    `name` is free for a new one.
    """
    *_, definition = ["", *re.findall(rf"^ *{buffer} = (.*) loc\(", earlier, re.MULTILINE)]
    if whole := re.fullmatch(r"bufferization\.to_memref (%\w+) : memref<(\w+)>", definition):
        return [], f"{whole[1]} : tensor<{whole[2]}>"
    part = re.fullmatch(r"memref\.subview (%\w+)(\[.*\]) : .* to memref<([\w?]+).*", definition)
    if part and (tensor := _tensor_behind(part[1], earlier, f"{name}_whole")):
        lines, (source, source_type) = tensor[0], tensor[1].split(" : ")
        cut = f"{name} = tensor.extract_slice {source}{part[2]} : {source_type} to tensor<{part[3]}>"
        return [*lines, cut], f"{name} : tensor<{part[3]}>"
    if loaded := re.fullmatch(r"memref\.alloc\(\) : memref<(\w+)>", definition):
        view = f"{name} = bufferization.to_tensor {buffer} restrict writable : memref<{loaded[1]}>"
        return [view], f"{name} : tensor<{loaded[1]}>"
    return None

"""Every small slip in a kernel, each behind a test of one number, so that a single build holds them all."""

import re

SELECTOR = "static int mutant;\n"
_UNCHANGEABLE = re.compile(
    r"^\s*(//|#|template|using|constexpr|static_assert|KERNEL_TASK|REGIST_|GET_TILING)|TILING_KEY"
)
_TEMPLATE_ARGUMENTS = re.compile(r"(?<=\w)<[^<>()]*>")
_CALL = re.compile(
    r"\s*(?:for \(.*?\) |if (?:constexpr )?\(.*?\) |else )?((?!return|if|for)[\w.:]+(?:<[^<>]*>)?\(.*\));"
)
_INITIALISED = re.compile(r"^(\s*)(int|u?int\d+_t|float) (\w+) = ([^,;]+)(?:, (\w+) = ([^,;]+))?;$")
_INTEGER = re.compile(r"(?<![\w.])\d+(?![\w.])")
_FLOAT = re.compile(r"(?<![\w.])\d+\.\d+f")
_INDEX = re.compile(r"(?:AscendC::)?(?:get_block_idx|GetBlockIdx|get_block_num|GetBlockNum)\(\)|(?<=\w\[)[^][]+(?=\])")
_OFFSET = re.compile(r"(?<=\w \+ )\w+(?=[,)])")
_BOUND = re.compile(r"(?<=\w < )[\w.]+(?=;)")


def with_mutants(source):
    """The source with its guards, and for each mutant from 1 on its kind and its line."""
    mutants, lines, depth = [], [], 0
    for number, line in enumerate(source.split("\n"), 1):
        code, slashes, comment = line.partition("//")
        is_body = depth > 0 and "__aicore__" not in code and not _UNCHANGEABLE.search(code)
        depth += code.count("{") - code.count("}")

        def guard(kind, number=number):
            mutants.append((kind, number))
            return f"mutant == {len(mutants)}"

        lines.append((_mutated(code.rstrip(), guard) if is_body else code) + slashes + comment)
    return "\n".join(lines), mutants


def _mutated(code, guard):
    if declared := _INITIALISED.match(code):
        indent, kind, *parts = declared.groups()
        pairs = [(name, value) for name, value in zip(parts[::2], parts[1::2], strict=True) if name]
        return indent + " ".join(
            f"{kind} {name}; if (!({guard('initialiser')})) {name} = {value};" for name, value in pairs
        )
    fixed = [found.span() for found in _TEMPLATE_ARGUMENTS.finditer(code)]
    edits = []
    for kind, pattern, change in (
        ("constant", _INTEGER, "+ 1"),
        ("constant", _FLOAT, "+ 0.01f"),
        ("index", _INDEX, "+ 1"),
        ("index", _OFFSET, "+ 1"),
        ("bound", _BOUND, "- 1"),
    ):
        for found in pattern.finditer(code):
            if not any(start < found.end() and found.start() < end for start, end in fixed):
                fixed.append(found.span())
                edits.append((*found.span(), f"({guard(kind)} ? ({found[0]}) {change} : ({found[0]}))"))
    if call := _CALL.match(code):
        edits += [(call.start(1), call.start(1), f"{guard('call')} ? (void)0 : (void)")]
    for start, end, text in sorted(edits, reverse=True):
        code = code[:start] + text + code[end:]
    return code

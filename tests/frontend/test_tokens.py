from hypothesis import given
from hypothesis import strategies as st

from davsim.frontend.source import tokens

ATOMS = ["a", "x_1", "1'000", "0xA'B", "1.5f", "::", "+", "<", ";", '"(,\\"//"', '"/*"', "'}'", "'\"'", "'\\''"]
ATOMS += ['R"(a")"', 'R"-(\n)" ] /* )-"']
SPACES = [" ", "\n", "\t"]
GAPS = [*SPACES, ' /* ( " */ ', " // } ' \\\n ]\n", " \\\n "]


def groups(inner):
    return st.tuples(st.sampled_from(["()", "[]", "{}"]), st.lists(inner | st.just(","), max_size=4))


TREES = st.recursive(st.sampled_from(ATOMS), groups, max_leaves=12)


def flat(trees):
    for tree in trees:
        yield from [tree] if isinstance(tree, str) else [tree[0][0], *flat(tree[1]), tree[0][1]]


def spelled(trees, random, gaps=GAPS):
    return "".join(token + random.choice(gaps) for token in flat(trees))


def texts(found):
    return [token[0] for token in found]


@given(st.lists(TREES), st.randoms())
def test_tokens_come_back_whatever_is_between_them(trees, random):
    text = spelled(trees, random)
    assert texts(tokens.scan(text)) == list(flat(trees))
    bare = tokens.without_comments(text).replace("\\\n", "")
    assert "".join(bare.split()) == "".join("".join(flat(trees)).split())


@given(st.lists(TREES), st.randoms())
def test_brackets_match_and_hide_what_is_inside(trees, random):
    inside = spelled(trees, random)
    assert tokens.closing(f"f({inside}) g()", 1) == len(inside) + 2
    assert tokens.closing(f"f({inside}", 1) is None
    emptied = [tree if isinstance(tree, str) else (tree[0], []) for tree in trees]
    assert texts(tokens.outer(f"f({inside}) g()", 2)) == [*flat(emptied), ")"]


@given(st.lists(st.lists(TREES, min_size=1, max_size=3), max_size=4), st.randoms())
def test_a_call_is_split_at_its_own_commas(arguments, random):
    wanted = [*(spelled(trees, random, SPACES).strip() for trees in arguments), "f(1, 2)"]
    text = f"f({', '.join(wanted)}) + f( ) + f("
    first, second = tokens.calls(text, r"f\(")
    assert (first.arguments, second.arguments, text[first.end :]) == (wanted, [], " + f( ) + f(")


def test_a_directive_is_one_token():
    first, second = tokens.scan("  #define A \\\n ( /*\n*/ 1\nb")
    assert (first["directive"], second[0]) == ("  #define A \\\n ( /*\n*/ 1", "b")


def test_a_character_may_follow_a_prefix_or_a_keyword():
    assert tokens.closing("{ case')': u8']'; L'}'; }", 0) == 24

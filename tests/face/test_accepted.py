"""The file of accepted findings: what it lets pass, what it survives, and what still fails."""

import json
import re
import shutil
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from xml.etree import ElementTree

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import davsim
from davsim.sim.accepted.entries import Entry, Place, add_entries, read_entries
from davsim.sim.accepted.statements import statements_of
from davsim.testing import assert_passes

LOAD, STORE = "copy_gm_to_ubuf(ub, x, 0, 1, 8, 0, 0);", "copy_ubuf_to_gm(y, ub, 0, 1, 8, 0, 0);"
RACE = f"  {LOAD}\n  {STORE}\n  pipe_barrier(PIPE_ALL);\n"
PARAMETERS = "__gm__ float* x, __gm__ float* y"
SOURCE = f"""
#define ub ((__ubuf__ float*)0)
__aicore__ void first({PARAMETERS}, int mode) {{
{RACE}  if (mode == 1) {{
{RACE}  }}
}}
__aicore__ void second({PARAMETERS}) {{
{RACE}}}
extern "C" __global__ __aicore__ void kernel({PARAMETERS}, int mode) {{
  if (mode != 2) first(x, y, mode);
  if (mode == 2) second(x, y);
  if (mode == 3) wait_flag(PIPE_MTE2, PIPE_V, EVENT_ID3);
}}
"""
RACY = "run case.toml -D TRUST_LOOP --arg n=100 --no-precision"


def launch(source, mode=0, **options):
    arrays = np.ones(64, np.float32), davsim.output(64, np.float32)
    return davsim.compile(source).run(*arrays, mode, timing=False, **options)


@pytest.fixture
def checkout(tmp_path):
    """With a kernel whose first race is accepted."""
    (tmp_path / "checkout").mkdir()
    (source := tmp_path / "checkout/k.cpp").write_text(SOURCE)
    assert not launch(source).ok
    assert launch(source, accepted=source.with_name("accepted.json"), update_accepted=True).ok
    return source.parent


def test_only_what_was_accepted_passes(checkout):
    def kinds(mode, **options):
        result = launch(checkout / "k.cpp", mode, accepted=checkout / "accepted.json", **options)
        return [found.kind for found in result.findings], [found.kind for found in result.accepted]

    assert kinds(0, warnings_as_errors=True) == ([], ["race"])
    assert kinds(1) == (["race"], ["race"])  # A second copy in the same function.
    assert kinds(2) == (["race"], [])  # The same text in another function.
    assert kinds(3, update_accepted=True) == (["deadlock"], ["race"])
    assert len(read_entries(checkout / "accepted.json")) == 1
    copy = shutil.copy(checkout / "k.cpp", checkout / "other.cpp")
    assert not launch(copy, accepted=checkout / "accepted.json").ok
    assert kinds(1, update_accepted=True) == kinds(1) == ([], ["race", "race"])


def test_a_fault_that_stops_the_kernel_is_neither_accepted_nor_suppressed(tmp_path):
    (source := tmp_path / "k.cpp").write_text(
        f"__global__ __aicore__ void k({PARAMETERS}, int mode) {{ y[0] = *(__gm__ float*)(uint64_t)mode; }}"
    )
    stopped = launch(source, 64)
    assert not stopped.trace._recording.launches[0].complete
    [kind] = {found.kind for found in stopped.findings}
    assert not launch(source, 64, accepted=tmp_path / "accepted.json", update_accepted=True).ok
    assert read_entries(tmp_path / "accepted.json") == []
    assert not launch(source, 64, suppress=[kind]).ok


LAYOUTS = {
    "edited": lambda text: "// A comment.\n\n" + text.replace(f"  {STORE}", f"  set_mask_norm();  /* ; {{ */\n{STORE}"),
    "split": lambda text: text.replace(", ", " ,\n\t").replace("first(x, y, mode);", "{\nfirst(x, y, mode);\n}"),
    "joined": lambda text: text.replace(";\n  ", "; "),
}


@pytest.mark.parametrize("layout", LAYOUTS)
def test_it_survives_a_new_layout_in_a_moved_checkout(checkout, layout):
    assert str(checkout.parent) not in (checkout / "accepted.json").read_text()
    moved = checkout.rename(checkout.with_name("moved"))
    (moved / "k.cpp").write_text(LAYOUTS[layout](SOURCE))
    result = launch(moved / "k.cpp", accepted=moved / "accepted.json")
    assert_passes(result)
    assert str(result).endswith("; 1 accepted")
    assert not launch(moved / "k.cpp", 2, accepted=moved / "accepted.json").ok


CODE = """
namespace n { template < class T , int N > class Box : public Base < T > { public :
__aicore__ inline Box ( int a ) : a_ ( a ) , b_ ( 2 ) { one ( { 1 , 2 } ) ; }
__attribute__ ( ( noinline ) ) void Run ( ) const { for ( int i = 0 ; i < N ; ++ i ) two ( "};" , ';' ) ;
int list [ ] = { 1 , 2 } ; if ( a ) { three ( ) ; } else four ( ) ;
if ASCEND_IS_AIV { six ( ) ; } else if ASCEND_IS_AIC seven ( ) ;
if constexpr ( b ) { SCOPE { eight ( ) ; } } } } ;
template < class T > void Box < T > :: Late ( ) { auto f = [ & ] ( int i ) { five ( i ) ; } ; } }
"""


@given(st.randoms())
def test_statements_do_not_depend_on_the_layout(random):
    gaps = [" ", "\n", "\t ", " /* ;{ */ ", " // }\n", "\n#if 1\n#endif\n"]
    found = statements_of("".join(token + random.choice(gaps) for token in CODE.split()))
    assert [(item.function, item.text) for item in found if item.text] == [
        ("n::Box::Box", "one({1, 2})"),
        ("n::Box::Run", "for(int i=0;i<N;++i)"),
        ("n::Box::Run", "two(\"};\", ';')"),
        ("n::Box::Run", "int list[]={1, 2}"),
        ("n::Box::Run", "if(a)"),
        ("n::Box::Run", "three()"),
        ("n::Box::Run", "four()"),
        ("n::Box::Run", "if ASCEND_IS_AIV"),
        ("n::Box::Run", "six()"),
        ("n::Box::Run", "if ASCEND_IS_AIC"),
        ("n::Box::Run", "seven()"),
        ("n::Box::Run", "if constexpr(b)"),
        ("n::Box::Run", "SCOPE"),
        ("n::Box::Run", "eight()"),
        ("n::Box::Late", "auto f=[&](int i)"),
        ("n::Box::Late", "five(i)"),
    ]


def test_version_1_and_what_every_report_counts(folder, data, cli):
    shutil.copy(data / "v1/accepted.json", folder)
    assert cli(RACY).status == 1
    finished = cli(f"{RACY} --accepted accepted.json --json out.json --junit out.xml --sarif out.sarif")
    assert (finished.status, "no new findings; 1 accepted finding" in finished.out) == (0, True)
    report = json.loads(Path("out.json").read_text())
    assert (report["accepted"], report["cases"][0]["findings"], report["cases"][0]["accepted"][0]["kind"]) == (
        1,
        [],
        "race",
    )
    [result] = json.loads(Path("out.sarif").read_text())["runs"][0]["results"]
    assert result["suppressions"] == [{"kind": "external", "status": "accepted"}]
    suite = ElementTree.parse("out.xml").find("testsuite")
    assert suite.find("properties/property[@name='accepted']").get("value") == "1"
    assert [child.tag for child in suite.find("testcase")] == ["system-out"]  # junit-10.xsd allows no properties here.

    Path("ref.py").write_text("def golden(x):\n    return 3 * x\n")
    finished = cli(f"{RACY} --accepted accepted.json --update-accepted")
    assert (finished.status, "wrong values in z; 1 accepted finding" in finished.out) == (1, True)
    assert Path("accepted.json").read_bytes() == (data / "v1/accepted.json").read_bytes()


def test_a_sweep_updates_the_file_of_its_case_and_notices_a_change(folder, cli):
    Path("case.toml").write_text('accepted = "known.json"\n' + Path("case.toml").read_text())
    sweep = "sweep case.toml -D TRUST_LOOP --over n=16,100 --jobs 1 --results results --no-timing"
    assert "no such file of accepted findings" in cli(sweep).err
    assert cli(f"{sweep} --update-accepted").status == 0
    assert "2 passed; 2 accepted findings" in cli(sweep).out
    Path("known.json").write_text('{"version": 1, "accepted": []}')
    assert "0 passed, 2 failed" in cli(sweep).out


def test_pytest_takes_it_for_cases_and_for_launches_of_tests(folder):
    Path("case.toml").write_text(Path("case.toml").read_text().replace("1000", "100") + "[defines]\nTRUST_LOOP = 1\n")
    Path("loop").symlink_to(".")
    Path("k.cpp").write_text(SOURCE)
    Path("test_k.py").write_text(
        "import numpy as np, davsim\nfrom davsim.testing import assert_passes\ndef test_k():\n"
        "    assert_passes(davsim.compile('k.cpp').run(*np.ones((2, 64), np.float32), 0))\n"
    )

    def run(*flags):
        command = [sys.executable, "-m", "pytest", "--davsim-accepted=known.json", "--ignore=loop/test_k.py", *flags]
        done = subprocess.run([*command, "--ignore=loop/loop"], capture_output=True, text=True, check=False)
        assert re.search(r"davsim: 2 accepted findings\n.* 2 passed", done.stdout), done.stdout + done.stderr

    run("--davsim-update-accepted")
    assert [entry.places[0].file for entry in read_entries("known.json")] == ["k.cpp", "scale.cpp"]
    run("--junitxml=out.xml")
    suite = ElementTree.parse("out.xml").find("testsuite")
    assert suite.find("properties/property[@name='accepted']").get("value") == "2"
    assert suite.find("testcase/properties") is None


def test_updates_at_the_same_time_lose_nothing(tmp_path, data):
    path = shutil.copy(data / "v1/accepted.json", tmp_path)
    entries = [Entry((Place("k.cpp", f"f{number}", ("a()",)),), "race", "error") for number in range(16)]
    with ThreadPoolExecutor(8) as pool:
        list(pool.map(lambda entry: add_entries(path, [entry]), entries))
    *added, old = read_entries(path)
    assert (set(added), old.reason) == (set(entries), "the tail is loaded long before")


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ('"version": 1', '"version": 2', "version 2 is not known"),
        ('"accepted"', '"cycles"', "not a file of accepted findings"),
        ('"race"', '"rase"', "entry 1: 'rase' is not a kind of finding; did you mean 'race'"),
        ('"race"', '"deadlock"', "a deadlock stops the kernel"),
        ('"count": 1', '"count": 0', "count: it must be greater than or equal to 1"),
        ('"function"', '"funtion"', "unknown key 'funtion'"),
        ('"count": 1,', "<<<<<<< HEAD", "not valid JSON"),
    ],
)
def test_a_bad_file_is_named_and_left_alone(folder, data, cli, old, new, message):
    text = (data / "v1/accepted.json").read_text().replace(old, new)
    Path("bad.json").write_text(text)
    finished = cli("run case.toml --accepted bad.json --update-accepted")
    assert (finished.status, "bad.json: " in finished.err, message in finished.err) == (2, True, True)
    assert Path("bad.json").read_text() == text

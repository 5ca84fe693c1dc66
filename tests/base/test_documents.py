import pytest

from davsim.base.documents import ReadingLimits, parse_json, read_json, read_toml, reading_within
from davsim.base.errors import FileError
from davsim.base.files import decode_text


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "gbk"])
def test_encodings_and_line_ends(tmp_path, encoding):
    (tmp_path / "a.json").write_bytes('{\r\n"name": "加法"\r\n}'.encode(encoding))
    (tmp_path / "a.toml").write_bytes('# 注释\r\nname = "加法"\r\n'.encode(encoding))
    assert read_json(tmp_path / "a.json") == read_toml(tmp_path / "a.toml") == {"name": "加法"}


@pytest.mark.parametrize(
    ("comment", "encoding"),
    [
        ("誠", "gbk"),
        ("注释", "gbk"),
        ("注释", "utf-8"),
        ("© José", "latin-1"),
        ("µs", "utf-16"),
    ],
)
def test_one_short_comment_is_enough_to_tell_the_encoding(comment, encoding):
    source = "int a;\n" * 500 + f"// {comment}\nint b;\n"
    assert decode_text(source.encode(encoding)) == source


def test_a_repeated_key_is_not_guessed_at():
    with pytest.raises(FileError, match=r"t\.json.*'n' is given twice"):
        parse_json('{"n": 1, "n": 2}', "t.json")


@pytest.mark.parametrize("depth", [65, 100_000])
def test_deep_nesting_is_refused(tmp_path, depth):
    (tmp_path / "a.toml").write_text("a = " + "[" * depth + "]" * depth)
    for read in (lambda: parse_json("[" * depth + "]" * depth, "text"), lambda: read_toml(tmp_path / "a.toml")):
        with pytest.raises(FileError, match="nested more than 64 deep"):
            read()


def test_limits_can_be_set(tmp_path):
    (tmp_path / "a.json").write_text("[[[1]]]")
    with reading_within(ReadingLimits(nesting=3)):
        assert read_json(tmp_path / "a.json") == [[[1]]]
    with reading_within(ReadingLimits(nesting=2)), pytest.raises(FileError, match="`nesting`"):
        read_json(tmp_path / "a.json")
    with reading_within(ReadingLimits(file_bytes=6)), pytest.raises(FileError, match="7 bytes is past the limit of 6"):
        read_json(tmp_path / "a.json")


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_an_empty_file_is_empty_and_quiet(encoding, caplog):
    assert decode_text("".encode(encoding)) == ""
    assert caplog.records == []

import pytest
from pydantic import Field, field_validator

from superbench.errors import InputError
from superbench.files.documents import Written, read_toml, validated


class Part(Written):
    title: str
    save_labels: bool = False
    limit: int = Field(1, ge=1)

    @field_validator("title")
    @classmethod
    def _not_reserved(cls, title, info):
        if title == info.context:
            raise InputError("that title is taken")
        return title


class Whole(Written):
    parts: list[Part]


def test_keys_are_forgiving():
    whole = validated(Whole, {"Part": [{"TITLES": "a", "save-label": True}]})
    assert whole.parts == [Part(title="a", save_labels=True)]


@pytest.mark.parametrize(
    ("part", "message"),
    [
        ({"titel": "a"}, "parts 2: unknown key 'titel'; did you mean title?"),
        ({"x": 1}, "parts 2: unknown key 'x'; the keys here: title, save_labels, limit"),
        ({"title": "a", "Title": "b"}, "parts 2: title is given twice"),
        ({}, "parts 2: title is missing"),
        ({"title": 3}, "parts 2: title must be some text in quotes, not 3"),
        ({"title": "a", "limit": 0}, "parts 2: limit must be greater than or equal to 1, not 0"),
        (7, "parts 2: expected a table of keys and values, not 7"),
        ({"title": "reserved"}, "that title is taken"),
    ],
)
def test_a_fault_is_one_line(part, message):
    with pytest.raises(InputError) as error:
        validated(Whole, {"parts": [{"title": "a"}, part]}, "reserved")
    assert str(error.value) == message


def test_toml_with_a_byte_order_mark(tmp_path):
    (file := tmp_path / "a.toml").write_text("k = 1\r\n", encoding="utf-8-sig", newline="")
    assert read_toml(file) == {"k": 1}


@pytest.mark.parametrize(
    ("content", "cause"),
    [(b"k =", "not valid TOML"), ("k = 1".encode("utf-16"), "not UTF-8"), (b"#" * 2**22 + b"\n", "4 MiB")],
    ids=["syntax", "encoding", "size"],
)
def test_unusable_toml_is_named(tmp_path, content, cause):
    (file := tmp_path / "a.toml").write_bytes(content)
    with pytest.raises(InputError, match=f"a.toml: .*{cause}"):
        read_toml(file)

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from superbench.errors import InputError
from superbench.experiment.shorthand import parse_method, parse_values
from superbench.methods.notation import format_parameters


@pytest.mark.parametrize(
    ("text", "name", "parameters"),
    [
        ("avfs", "avfs", {}),
        ("slic:compactness=5, 10.5", "slic", {"compactness": [5, 10.5]}),
        ("avfs:edges=none,se:fuzzy=True", "avfs", {"edges": ["none", "se"], "fuzzy": [True]}),
        ("pfs:seed=1:3:1,max-steps=4", "pfs", {"seed": [1, 2, 3], "max_steps": [4]}),
        (r"C:\code\mine.py:segment:sigma=2", r"C:\code\mine.py:segment", {"sigma": [2]}),
    ],
)
def test_methods(text, name, parameters):
    assert parse_method(text) == (name, parameters)


def test_ranges_include_both_ends_exactly():
    assert parse_values("50,100:300:100", "K") == [50, 100, 200, 300]
    assert parse_values("0.1:0.3:0.1", "M") == [0.1, 0.2, 0.3]


@pytest.mark.parametrize(
    "text", ["a:x=", "a:x=1,,2", "a:x=1:x=2", "a:x=1:5", "a:x=5:1:1", "a:x=1:999999999:1"]
)
def test_unclear_values_are_refused(text):
    with pytest.raises(InputError, match="x"):
        parse_method(text)


def test_formatted_parameters_read_back():
    parameters = {"b": 2.0, "a": "se", "c": False, "d": 1e-7}
    assert format_parameters(parameters) == "a=se:b=2:c=false:d=1e-07"
    assert parse_method(f"x:{format_parameters(parameters)}")[1] == {n: [v] for n, v in parameters.items()}


seeded = settings(derandomize=True, deadline=None, max_examples=60, database=None)
_WORDS = st.from_regex(r"[a-h][a-z_]{0,5}", fullmatch=True).filter(lambda word: word != "false")


@seeded
@given(st.dictionaries(_WORDS, st.booleans() | st.integers() | st.floats(-1e9, 1e9) | _WORDS, min_size=1))
def test_any_parameters_are_read_back_as_they_were_written(parameters):
    assert parse_method(f"m:{format_parameters(parameters)}") == (
        "m",
        {k: [v] for k, v in parameters.items()},
    )


@seeded
@given(st.integers(-50, 50), st.integers(0, 500), st.integers(1, 40))
def test_a_range_includes_both_ends(first, length, step):
    assert parse_values(f"{first}:{first + length}:{step}", "K") == list(
        range(first, first + length + 1, step)
    )


@seeded
@given(st.text("ak=:,.-_ 019e"))
def test_any_text_is_read_or_refused_with_a_message(text):
    try:
        name, parameters = parse_method(text)
    except InputError as error:
        assert str(error)
    else:
        assert name in text and all(parameters.values())

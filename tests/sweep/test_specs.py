import pytest

from superbench.errors import InputError
from superbench.experiment.shorthand import format_parameters, parse_method, parse_values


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

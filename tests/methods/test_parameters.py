import numpy as np
import pytest

from superbench.edges.base import PairMap
from superbench.edges.weights import Weights
from superbench.errors import InputError
from superbench.methods.base import Method
from superbench.methods.parameters import EdgeSource, Parameter, check_k, check_m


@pytest.mark.parametrize(
    ("parameter", "good", "bad", "wanted"),
    [
        (Parameter(True, ""), [False, np.True_], [1, "true", None], "true or false"),
        (Parameter("a", "", choices=("a", "b")), ["b", np.str_("a")], ["c", 1, ["a"]], "a or b"),
        (Parameter(2, "", 1, 9), [1, np.uint8(9)], [0, 10, 2.0, True, "2"], "a whole number from 1 to 9"),
        (
            Parameter(1.0, "", positive=True),
            [3, np.float32(0.5)],
            [0, np.nan, np.inf, True, "1", 10**400],
            "a number above 0 and up to 1e",
        ),
    ],
)
def test_a_value_gets_the_parameters_type_or_a_message(parameter, good, bad, wanted):
    for value in good:
        checked = parameter.checked("x", value)
        assert checked == value
        assert type(checked) is type(parameter.default)
    for value in bad:
        with pytest.raises(InputError, match=f"x must be {wanted}"):
            parameter.checked("x", value)


def test_k_and_m():
    assert (check_k(np.int64(4), 4), check_m(2)) == (4, 2.0)
    for check, value in ((check_k, True), (check_k, 4.0), (check_m, np.nan), (check_m, "1")):
        with pytest.raises(InputError, match="must be"):
            check(value)


def test_edges_are_known_by_their_type_and_not_their_name():
    parameters = {"contours": EdgeSource("gt", ""), "edges": Parameter(3, "", shared=True)}
    setting = Method(title="", segment=print, parameters=parameters).configure()
    assert setting.edges == "gt"
    pairs = PairMap(np.zeros((4, 1, 1), np.float32))
    assert setting.with_edges(pairs).shared == {"contours": pairs, "edges": 3}


def test_weights_must_be_the_declared_ones(tmp_path):
    (path := tmp_path / "net.bin").write_bytes(b"abc")
    weights = Weights(path, "ba7816bf8f01cfea414140de5dae2223b00361a396177a9cb410ff61f20015ad")
    assert weights.read() == b"abc"
    path.write_bytes(b"abd")
    with pytest.raises(InputError, match=r"net\.bin is damaged or was replaced"):
        weights.read()

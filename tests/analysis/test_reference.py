import math

import pytest
from report_rows import rows, tabled, together

from superbench.analysis.blocks import Equal
from superbench.analysis.reference import beside_reference
from superbench.analysis.selection import Filters, select, with_run_notes
from superbench.errors import InputError
from superbench.report.tables.building import TableOptions, build_tables


@pytest.fixture(scope="module")
def reference():
    ks = (200, 400, 1200)
    frame = together(
        *(rows(name, ks=ks, ms=(0.1, 1, 10)) for name in ("leaf", "slic", "lsc")),
        rows("ssn", ks=ks, ms=(math.nan,), identity="imported"),
    )
    return together(frame, frame.assign(protocol="spixelfcn")).assign(source="reference")


def beside(reference, *own, **options):
    filters = Filters(**options)
    return beside_reference(
        select(together(*(o.assign(source="mine") for o in own), reference), filters), filters
    )


def test_a_table_has_the_leaders_at_the_users_conditions_images_and_k(reference):
    frame = beside(reference, rows("mine", images=6, lead=0.02))
    table = tabled(frame)
    assert sorted(table.index) == ["leaf", "mine", "slic", "ssn"]
    assert (table["images"] == 6).all() and table["complete"].all() and table.loc["mine", "BR_best"] == "win"
    assert frame["k"].nunique() == frame["m"].nunique() == 3  # Figures get whole curves.
    assert "3 of the reference's 4 methods" in frame.attrs["notes"][0]


@pytest.mark.parametrize(
    ("options", "methods"),
    [
        ({"rivals": ["lsc"]}, "mine lsc"),
        ({"rivals": ["all"]}, "mine ssn leaf slic lsc"),
        ({"method": ["lsc", "mine"]}, "mine lsc"),
    ],
)
def test_other_methods_can_be_asked_for(reference, options, methods):
    assert set(tabled(beside(reference, rows("mine"), **options)).index) == set(methods.split())


def test_a_slip_in_rivals_is_an_error(reference):
    with pytest.raises(InputError, match=r"--rivals lcs.*lsc"):
        beside(reference, rows("mine"), rivals=["lcs"])


@pytest.mark.parametrize("column", ["n", "BR", "CO"])
def test_one_setting_of_the_users_is_compared_at_its_own_value(reference, column):
    own = rows("mine", ms=(math.nan,), lead=0.02)
    own["n"] = 385.0 + own.index
    table = tabled(beside(reference, own), equal=Equal(column))
    assert table.loc[["mine", "leaf", "slic"], column].tolist() == pytest.approx(
        [own[column].mean()] * 3, 1e-5
    )
    assert table.loc["mine", "ASA_best"] == "win"


@pytest.mark.parametrize(
    ("own", "note"),
    [
        ({"dataset": "other"}, "no rows for your images of other"),
        ({"images": range(50, 60)}, "no rows for"),
        ({"ks": (500,)}, "no K = 500"),
    ],
)
def test_what_the_reference_lacks_is_said(reference, own, note):
    assert note in " ".join(beside(reference, rows("mine", **own)).attrs["notes"])


def test_alone_it_shows_one_setting_of_each_method_unless_asked(reference):
    assert tabled(beside(reference, rivals=["all"]))["k"].tolist() == [400] * 8
    assert set(tabled(beside(reference, k=[1200], m=[10]))["m"].dropna()) == {10}


def test_imported_methods_are_marked_and_give_their_provenance(reference):
    runs = [{"planned": {}, "provenance": {"ssn": "From its authors' weights."}}]
    frame = with_run_notes(beside(reference, rows("mine", identity="imported")), runs)
    assert tabled(frame).query("imported").index.tolist() == ["ssn"]
    assert "§ SSN: From its authors' weights." in build_tables(frame, TableOptions())[0].notes

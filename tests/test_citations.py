from superbench.citations import bibtex, citation
from superbench.methods import METHODS


def test_every_method_with_a_paper_has_a_citation():
    assert [name for name in METHODS if not citation(name)] == ["grid"]


def test_prose_has_authors_venue_and_accents():
    assert citation("avfs").startswith("Ng, Choy, Tang, Regelskis, Lam, “Fuzzy superpixel")
    assert citation("avfs").endswith("Mathematics 14(3):404, 2026, doi:10.3390/math14030404")
    assert "Süsstrunk" in citation("slic")


def test_a_work_that_two_names_share_is_cited_once():
    assert bibtex(["sbd", "sbd-regions", "unknown"]) == bibtex(["sbd-regions"])
    assert bibtex(["sbd", "sbd-regions"]).count("@") == 1

"""`superbench check`."""

from collections import defaultdict
from typing import TYPE_CHECKING, Annotated

import typer

from superbench.cli.sources import Sources, load, with_filters
from superbench.errors import InputError

if TYPE_CHECKING:
    from superbench.analysis.gate import Verdict
    from superbench.analysis.selection import Filters

_NAMED_SETTINGS = 5
_RANDOM = "  This method is random, so this may be chance. Run both sides with --seeds 0:4 to allow for it."


@with_filters
def check(
    sources: Sources,
    filters: Filters,
    baseline: Annotated[
        str,
        typer.Option(metavar="PATH", help="Another results folder, or a file from `superbench baseline`."),
    ],
    tolerance: Annotated[
        list[str] | None,
        typer.Option(
            metavar="NAME=VALUE", help="How far a mean may worsen, such as BR=0.005; n=0.05 is ±5 %."
        ),
    ] = None,
) -> None:
    """Compare results with a baseline. Exit status: 0 holds, 1 regressed, 2 could not compare."""
    from superbench.analysis.gate import compare, overall, parse_tolerances
    from superbench.analysis.selection import metrics_of
    from superbench.store.sources import locate

    if filters.common_images:
        raise InputError("check takes no --common-images: it would hide missing and failed rows")
    if any(locate(source).samefile(locate(baseline)) for source in sources):
        raise InputError(f"{baseline} is both the results and the baseline, so nothing could fail")
    if filters.rivals:
        raise InputError("check takes no --rivals: --method picks the methods to compare")
    results, expected = (load(side, filters, whole=True)[0] for side in (sources, [baseline]))
    for column in ("method", "dataset"):
        # Of two that share a name, the later source's is renamed, and would escape the gate.
        renamed = {f"{name}@{source}": name for name in expected[column].unique() for source in sources}
        if clashing := sorted(renamed.keys() & set(results[column].unique())):
            raise InputError(
                f"the results hold two versions of {renamed[clashing[0]]}; check one source at a time"
            )
    verdicts = compare(results, expected, parse_tolerances(tolerance or [], metrics_of(expected)))
    for line in (*results.attrs["notes"], *_findings(verdicts), _summary(verdicts)):
        typer.echo(line)
    raise typer.Exit(overall(verdicts))


def _findings(verdicts: list[Verdict]) -> list[str]:
    lines, unjudged = [], defaultdict(list)
    for verdict in verdicts:
        if verdict.problem:
            unjudged[verdict.problem].append(verdict.setting)
        if verdict.changes:
            lines.append(f"{'REGRESSED' if verdict.outcome else 'Improved'}: {verdict.setting}")
        for change in verdict.changes:
            judgement = "changed" if change.column == "n" else "worse" if change.is_regression else "better"
            where = f" on image {change.image}" * bool(change.image)
            lines.append(
                f"  {change.column:<3} {change.before:.4f} -> {change.after:.4f}  {judgement} by "
                f"{abs(change.after - change.before):.4f}{where} (tolerance {change.allowed:.4g})"
            )
        if verdict.outcome and verdict.maybe_chance:
            lines.append(_RANDOM)
    for problem, settings in unjudged.items():
        lines += [f"NOT COMPARED: {problem}", *(f"  {setting}" for setting in settings[:_NAMED_SETTINGS])]
        if len(settings) > _NAMED_SETTINGS:
            lines.append(f"  and {len(settings) - _NAMED_SETTINGS} more")
    return lines


def _summary(verdicts: list[Verdict]) -> str:
    from superbench.analysis.gate import Ruling, overall

    held, regressed, unjudged = (sum(verdict.outcome is kind for verdict in verdicts) for kind in Ruling)
    headline = ("The baseline holds", "Regressed", "Could not compare")[overall(verdicts)]
    return f"{headline}. Settings: {held} hold, {regressed} regressed, {unjudged} not compared."

from typing import Annotated

import typer
from typer.testing import CliRunner

from superbench.cli.options import with_options


def test_typer_sees_shared_options_and_the_command_gets_what_their_readers_made():
    def area(*, width: int = 1, height: Annotated[int, typer.Option(help="How tall.")] = 2):
        return width * height

    def shout(*, word: str = "a"):
        return word.upper()

    app = typer.Typer()

    @app.command()
    @with_options(size=area, word=shout)
    def show(name: str, size: NotImported, word: str, times: int = 1):  # noqa: F821
        print(name * times, size, word)

    run = CliRunner().invoke
    assert run(app, ["x", "--width", "3", "--times", "2", "--word", "b"]).stdout == "xx 6 B\n"
    assert run(app, ["x", "--width", "wide"]).exit_code == 2
    assert "How tall." in run(app, ["--help"]).stdout

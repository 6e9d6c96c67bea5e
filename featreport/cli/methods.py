"""featreport methods."""

import click


@click.command()
def methods() -> None:
    """List the installed sections with their options, adapters and formats."""
    from .catalogue import print_catalogue

    print_catalogue()

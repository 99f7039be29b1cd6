"""`patchlab vagrant`."""

import click

from patchlab.commands._options import PROVIDERS, firmware_option


@click.command("vagrant")
@click.argument("name", metavar="[IMAGE]", default="debian-12")
@click.option("--provider", type=PROVIDERS, default="libvirt", show_default=True)
@firmware_option
@click.option("--hosts", type=click.IntRange(1, 16), default=1, show_default=True, help="How many machines.")
def command(name: str, provider: str, firmware: str | None, hosts: int) -> None:
    """Prepare this folder for `vagrant up`.

    It makes a Vagrantfile, a box, and keys for each machine.
    """
    from patchlab import image
    from patchlab.image import vagrant

    kind = image.find(name)
    vagrant.prepare(
        kind, provider, firmware or kind.firmwares[0], hosts, lambda text: click.echo(text, err=True)
    )
    click.echo(f"Next:\n  vagrant up\n  patchlab run STUDY -i {vagrant.INVENTORY}")

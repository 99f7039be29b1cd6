"""`patchlab image`."""

import json

import click

from patchlab.commands._options import PROVIDERS, firmware_option, json_option


@click.command("image")
@click.argument("name")
@click.option(
    "--mirror", metavar="URL", help="A package mirror. Default: the one in this machine's apt settings."
)
@firmware_option
@click.option("--raw", is_flag=True, help="Also make a raw disk.")
@click.option("--box", type=PROVIDERS, help="Also make a Vagrant box for this provider.")
@json_option
def command(
    name: str, mirror: str | None, firmware: str | None, raw: bool, box: str | None, as_json: bool
) -> None:
    """Build an image with Packer, or reuse the cached one."""
    from patchlab import image

    firmware = firmware or image.find(name).firmwares[0]
    built = image.ensure(name, lambda message: click.echo(message, err=True), mirror, firmware)
    made = {"image": built.disk, "manifest": built.manifest_file, "sha256": built.manifest.sha256}
    if raw:
        made["raw"], made["raw_sha256"] = built.raw()
    if box:
        made["box"] = built.box(box, firmware)
    lines = (f"{key:9} {value}" for key, value in made.items())
    click.echo(json.dumps(made, default=str) if as_json else "\n".join(lines))

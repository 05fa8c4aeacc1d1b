"""`bucketlens clean`"""

from collections.abc import Sequence
from pathlib import Path

import click
lazy import yaml

from bucketlens.cli import options
from bucketlens.cli.output import print_json
from bucketlens.exceptions import InputError
lazy from bucketlens.runtime.memory import format_size
lazy from bucketlens.study.cleaning import delete_files, find_unused_files
lazy from bucketlens.study.config_files import find_default_files, load_config
lazy from bucketlens.study.locking import lock_results
lazy from bucketlens.study.manifest import read_manifest
lazy from bucketlens.study.study import Study


@click.command()
@options.config_files
@click.option(
    "--config", "-C", "settings", multiple=True, metavar="KEY=VALUE", help="Override a setting."
)
@options.flag("--dry-run", "-n", help="Delete nothing, and report what would be deleted.")
@options.json
def clean(configfile: Sequence[Path], settings: Sequence[str], dry_run: bool, json: bool) -> None:
    """Delete the stage files that neither the config nor the present report uses."""
    files, overrides = list(configfile) or find_default_files(), dict(map(_parse_setting, settings))
    root = Path(load_config(files, overrides)[0].results)
    if not (root / "stages").is_dir():
        raise InputError(f"{root}: it has no stage files: is it the study's `results`?")
    with lock_results(root):
        manifest = read_manifest(path) if (path := root / "manifest.json").exists() else None
        if manifest and not files and "instances" not in overrides:  # from `bucketlens run MODEL`
            overrides = manifest.config | overrides | {"results": str(root)}
        study = Study(files, overrides)
        plan = study.create_plan(study.compute_memory_limit())
        paths = list(find_unused_files(root, plan, manifest))
        byte_count = sum(path.stat().st_size for path in paths)
        if not dry_run:
            delete_files(root, paths)
    if json:
        print_json({"files": len(paths), "bytes": byte_count, "deleted": not dry_run})
        return
    verb = "Would delete" if dry_run else "Deleted"
    print(f"{verb} {len(paths):,} files, {format_size(byte_count)}.")
    if manifest and manifest.report != plan.report:
        print("The report is of other settings, whose stage files stay until the next run.")


def _parse_setting(text: str) -> tuple[str, object]:
    key, separator, value = text.partition("=")
    try:
        if separator:
            return key, yaml.load(value, yaml.BaseLoader)
    except yaml.YAMLError:
        pass
    raise InputError(f"--config: {text!r} is not KEY=VALUE with a YAML value")

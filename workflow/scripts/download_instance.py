"""Fetch a catalog instance into the user's cache, which all studies share."""

from bucketlens.study.catalog import load_catalog
from bucketlens.study.download import download_instance
from bucketlens.study.headers import Header, write_header
from bucketlens.study.jobs import run_job

with run_job(snakemake) as settings:
    entry = load_catalog()[settings["catalog_name"]]
    download_instance(entry, settings["mirror"], entry.cache_path)
    write_header(snakemake.output.receipt, Header())

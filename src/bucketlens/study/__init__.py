"""The support code of the Snakemake workflow: config, catalog, plan, stage files, resources."""

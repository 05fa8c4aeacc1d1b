import dataclasses
import re
from pathlib import Path

import pytest
from pydantic import BaseModel
from study.helpers import ROOT

from bucketlens.exceptions import InputError
from bucketlens.search.options import SearchOptions
from bucketlens.study.config import Config, HeuristicSettings, InstanceSettings, Variant
from bucketlens.study.config_files import load_config
from bucketlens.study.template import format_default, render_template

CLEAN = """\
instances: [pedigree9, 010]
ibounds:
  pedigree: [4, 2]
errors:
  samples: 20000
search:
  time_limit: 21600
  variants:
    Deep One:
      lookahead: adaptive
      algorithm: best-first
report:
  colours: YlOrRd
"""


@pytest.fixture
def load_text(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)

    def load(text, **overrides):
        Path("c.yaml").write_bytes(text if isinstance(text, bytes) else text.encode())
        return load_config(["c.yaml"], overrides)[0]

    return load


def test_values(load_text):
    config = load_text(CLEAN)
    assert [instance.model for instance in config.instances] == ["pedigree9", "010"]
    assert config.ibounds == {"pedigree": [2, 4]}
    assert config.errors.samples == 20000
    assert list(config.search.variants) == ["Deep One"]


@pytest.mark.parametrize(
    "text",
    [
        "\ufeff" + CLEAN,
        CLEAN.replace("\n", "\r\n"),
        CLEAN.replace("  ", "\t"),
        CLEAN.replace(": ", ":\t"),
        CLEAN.replace(": ", ":\xa0"),
        CLEAN.replace("\n", "  # why\n\n"),
        CLEAN.replace("errors", "Errors").replace("samples", "SAMPLES"),
        CLEAN.replace("adaptive", "Adaptive").replace("YlOrRd", "ylorrd"),
        CLEAN.replace("time_limit", "time-limit").replace("best-first", "BEST_FIRST"),
        CLEAN.replace("20000", "2e4"),
        CLEAN.replace("20000", "20_000"),
        CLEAN + "mirror:\nrepeats:\nmatching: Yes\n",
    ],
)
def test_ways_of_typing_change_nothing(load_text, text):
    assert load_text(text) == load_text(CLEAN)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("seed: 1\nibonds: 3", "line 2: ibonds: unknown key; did you mean 'ibounds'?"),
        (
            "instances: [{model: m.uai, matching: no}]",
            "line 1: instances.matching: unknown key; 'matching' is a top-level key",
        ),
        ("search: {memory: 1G}", "line 1: search.memory: unknown key; 'memory' is a top-level key"),
        ("dialect: pgmpy", "line 1: dialect: unknown key; 'dialect' is a key of one instance"),
        ("samples: 3", "line 1: samples: unknown key; did you mean 'errors.samples'?"),
        (
            "search:\n variants:\n  a: {lookahed: 1}",
            "line 3: search.variants.a.lookahed: unknown key; did you mean 'lookahead'?",
        ),
        ("errors:\n  samples: 0", "line 2: errors.samples: should be greater than or equal to 1"),
        ("\nibounds: [2, x]", "line 2: ibounds: should be a valid integer"),
        ("seed: 1\nSeed: 2", "line 2: seed: is given twice"),
        ("memory: lots", "line 1: memory: 'lots' is not a size"),
        ("search: 5", "line 1: search: should be a section"),
        ("search: {time_limit: inf}", "line 1: search.time_limit: should be a finite number"),
        ("search: {variants: {a: {lookahead: x}}}", "should be a whole number or 'adaptive'"),
        ("search: {variants: {a: {threshold: 1, quantile: 1}}}", "search.variants.a: give a"),
        ("search: {variants: {a: {quantile: 2}}}", "quantile: 2.0 is not between 0 and 1"),
        (
            "search: {variants: {a: {algorithm: toulbar2, reuse: no}}}",
            "takes no other search option",
        ),
        (
            "heuristics:\n a: {maching: no}",
            "line 2: heuristics.a.maching: unknown key; did you mean 'matching'?",
        ),
        ("heuristics: [MBE]", "line 1: heuristics: should be a valid dictionary"),
        ("instances: [{name: a}]", "line 1: instances: needs the key 'model'"),
        ("instances: [*.uai]", "quote a pattern that starts with *"),
        ("results: '{x}'", "line 1: results: should be a directory's name"),
        ("seed: [1", "line 1: expected ','"),
        ("- seed", "line 1: expected `key: value` settings"),
        ("seed: 1".encode("utf-16"), "is not UTF-8 text"),
    ],
)
def test_a_mistake_gets_one_line(load_text, text, message):
    with pytest.raises(InputError) as error:
        load_text(text)
    assert str(error.value).startswith("c.yaml: ")
    assert message in str(error.value)
    assert "\n" not in str(error.value)


def test_overrides_replace_key_by_key(load_text):
    config = load_text(CLEAN, search={"variants": {"a": {"lookahead": "3"}}}, ibounds=5)
    assert config.search.time_limit == 21600
    assert config.search.variants == {"a": Variant(lookahead=3)}
    assert config.ibounds == {"*": [5]}
    with pytest.raises(InputError, match=r"^--config: errors\.samples: "):
        load_text(CLEAN, errors={"samples": "many"})


def test_the_template_shows_the_defaults(load_text):
    text = render_template(["instances"])
    uncommented = re.sub(r"^( *)# (\w+: )", r"\1\2", text, flags=re.M)
    assert "\n  samples: 1000000" in uncommented
    assert load_text(text) == load_text(uncommented) == Config()


def test_a_variant_has_every_search_option():
    assert set(Variant.model_fields) == {f.name for f in dataclasses.fields(SearchOptions)}


@pytest.mark.parametrize("path", [ROOT / "config.yaml", *sorted(ROOT.glob("studies/*.yaml"))])
def test_shipped_studies_are_valid(path):
    config, _ = load_config([path], {})
    for variant in config.search.variants.values():
        SearchOptions(**variant.options)
    assert Config.model_validate(config.model_dump(exclude_none=True)) == config


def iterate_defaults(section, prefix=""):
    for key, field in section.model_fields.items():
        if isinstance(field.default, BaseModel):
            yield from iterate_defaults(type(field.default), f"{key}.")
        else:
            yield prefix + key, format_default(field.default)


def test_the_docs_give_every_setting_and_default(load_text):
    text = (ROOT / "docs/config.md").read_text()
    documented = dict(re.findall(r"^\| `([\w.]+)` \| `([^`]*)` \|", text, re.M))
    assert documented == dict(iterate_defaults(Config))
    for key in (
        *Variant.model_fields,
        *InstanceSettings.model_fields,
        *HeuristicSettings.model_fields,
    ):
        assert f"`{key}`" in text
    examples = re.findall(r"```yaml\n(.*?)```", text, re.S)
    assert examples
    for example in examples:
        assert load_text(example) != Config()


def test_the_default_heuristic_is_not_named_for_matching_that_is_off():
    config, _ = load_config([ROOT / "config.yaml"], {"matching": False}, "--config")
    assert list(config.named_heuristics) == ["MBE", "guided"]


def test_built_in_plugins_are_named_in_any_letter_case():
    settings = {"partitioning": "Error", "ordering": {"method": "MIN_FILL"}}
    config, _ = load_config([], settings, "--config")
    assert (config.partitioning, config.ordering.method) == ("error", "min-fill")

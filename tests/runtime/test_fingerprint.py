from bucketlens.runtime import fingerprint


def test_an_edit_behind_a_lazy_import_changes_the_digest(tmp_path, monkeypatch):
    monkeypatch.setattr(fingerprint, "_SOURCE_ROOT", tmp_path)
    for name in ("read_module", "_hash_module"):
        monkeypatch.setattr(fingerprint, name, getattr(fingerprint, name).__wrapped__)
    (package := tmp_path / "bucketlens").mkdir()
    (package / "stage.py").write_text("lazy from bucketlens.part import x\n")
    (package / "part.py").write_text("x = 1\n")
    before = fingerprint.hash_source("bucketlens.stage")
    (package / "part.py").write_text("x = 2\n")
    assert fingerprint.hash_source("bucketlens.stage") != before


def test_the_syntax_digest_ignores_only_comments_docstrings_and_layout():
    original = fingerprint.hash_syntax(b"def f(x):\n    assert x\n    return 'a'")
    commented = b'"""Text."""\ndef f( x ):  # why\n  """Text."""\n  assert x\n\n  return "a"'
    assert fingerprint.hash_syntax(commented) == original
    for edited in (b"def f(x):\n    assert x\n    return 'b'", b"def f(x):\n    return 'a'"):
        assert fingerprint.hash_syntax(edited) != original

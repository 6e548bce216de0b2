"""Coverage-guided fuzzing of okf's parsers. Needs `pip install atheris`. Usage: fuzz.py -max_total_time=600"""

import sys
import tempfile
from pathlib import Path

import atheris

sys.path.insert(0, str(Path(__file__).resolve().parent.parent / "tests"))

with atheris.instrument_imports(include=["okf"]):
    import inputs

    from okf.bundle import documents
    from okf.bundle.markdown import portable  # noqa: F401
    from okf.bundle.yaml import reference  # noqa: F401
    from okf.check import registry

    RULES = registry.load_rules()


def one_input(data):
    inputs.exercise(data, inputs.PATHS[len(data) % len(inputs.PATHS)], documents.KNOWN_VERSIONS[len(data) % 3])


def main():
    """The rules' own examples are the seeds, and the property tests' fragments the dictionary."""
    with tempfile.TemporaryDirectory() as scratch:
        corpus, words = Path(scratch, "corpus"), Path(scratch, "words")
        corpus.mkdir()
        examples = (example for rule in RULES.values() for example in (rule.bad, rule.good) if not rule.is_contract)
        for number, content in enumerate(content for example in examples for content in example.values()):
            (corpus / str(number)).write_bytes(content if isinstance(content, bytes) else content.encode())
        fragments = filter(None, (*inputs.KEYS, *inputs.SCALARS, *inputs.MARKDOWN))
        words.write_text(
            "".join('"' + "".join(f"\\x{byte:02x}" for byte in word.encode()) + '"\n' for word in fragments)
        )
        atheris.Setup([*sys.argv, f"-dict={words}", "-max_len=600", "-timeout=10", str(corpus)], one_input)
        atheris.Fuzz()


if __name__ == "__main__":
    main()

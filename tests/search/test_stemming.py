"""The stemmer behind snippets and similarity, and the rows that indexing passes between processes."""

import marshal
import subprocess
import sys

import pytest

from okf.search import database, similarity, snippets
from okf.search.pages import IndexEntry

FORMS = ["retry retries retried", "cache caching cached", "policy policies", "status statuses", "migrate migration"]


@pytest.mark.parametrize("forms", FORMS)
def test_the_forms_of_a_word_share_a_stem(forms):
    assert len(similarity.stems(forms)) == 1


@pytest.mark.parametrize("forms", FORMS)
def test_a_snippet_shows_any_form_of_the_word(forms):
    for asked in forms.split():
        for written in forms.split():
            assert written in snippets.best_snippet("Other words. " * 40 + written, [asked])


def test_only_english_is_imported_and_only_when_needed():
    script = """
import sys
from okf.search import engine, stemming
def languages(): return [name.rpartition(".")[2] for name in sys.modules if name.endswith("_stemmer")]
print(languages(), stemming.stem("running"), languages())
"""
    done = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True, check=True)
    assert done.stdout.strip() == "[] run ['english_stemmer']"


def test_a_row_can_come_from_a_worker_process():
    row = database.to_row(IndexEntry("a.md", "concept", "Title", tags=["tag"], links=["b.md"]))
    assert marshal.loads(marshal.dumps(row)) == row

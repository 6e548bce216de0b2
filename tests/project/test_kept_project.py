"""A `Project` that a program opens once and keeps."""

import okf


def test_it_publishes_into_the_journal_of_the_branch_that_is_current_now(project):
    kept = okf.open_project(project.path)
    project.branch("one")
    on_one = okf.publish(kept, "Work on one").journal
    project.commit()

    project.branch("two", "main")
    project.okf("journal", "new", "two", "--title", "Two")
    on_two = okf.publish(okf.open_project(project.path), "Work on two").journal
    project.commit()
    # With both journals on disk, only the branch's name can decide between them.
    project.git("merge", "-q", "--no-edit", "one")
    assert on_two != on_one
    assert okf.publish(kept, "More work on two").journal == on_two
    project.commit()

    project.switch("one")
    assert okf.publish(kept, "More work on one").journal == on_one

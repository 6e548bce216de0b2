"""The default extractor. It is offline, knows only English, and says nothing when in doubt."""

import re
from collections.abc import Sequence

from okf.learning import phrases
from okf.learning.lessons import DECISION, DECISIONS, PITFALL, PROCEDURE, WORKFLOW, Learner, Lesson
from okf.learning.transcripts import CUT, Exchange
from okf.search import similarity
from okf.util import text
from okf.util.regex import lazy_compile

_PASTED = lazy_compile(r"(?m)^ *```[\s\S]*?(?:^ *```|\Z)|^(?:>| {4}|\t|\S*(?:ERR|WARN|INFO|Traceback)).*")
_CITED = lazy_compile(r'`[^`\n]*`|"[^"\n]*"|\u201c[^\u201d\n]*\u201d')
_SENTENCE = lazy_compile(r"(?:`[^`\n]*`|[^.!?\n]|[.!?]+(?=\S))+[.!?]*")
_CLAUSE_END = lazy_compile(r"[,;:] | - | \u2014 |, ?which is why")
_LONGEST_PARAGRAPH = 700
_TITLE_CHARACTERS = 80


def extract(learner: Learner, exchange: Exchange) -> list[Lesson]:
    if exchange.is_commit:
        return _from_commit(exchange.user) if learner is DECISIONS else []
    paragraphs = [part.strip() for part in re.split(rf"\n\s*\n|{re.escape(CUT)}", _PASTED.sub("\n\n", exchange.user))]
    usable = [part for part in paragraphs if 0 < len(part) <= _LONGEST_PARAGRAPH]
    found = (_lesson(exchange.assistant, part) if learner is DECISIONS else _routine(part) for part in usable)
    return list(filter(None, found))


def _own(words: str) -> str:
    """With code and quotations blanked, so that no cue is taken from them. Offsets stay as they are."""
    return _CITED.sub(lambda match: "_" * len(match[0]), words.replace("\u2019", "'"))


def _sentences(words: str) -> list[str]:
    return [sentence for found in _SENTENCE.findall(words) if len(sentence := found.strip()) > 2]


def _clauses(sentence: str) -> list[str]:
    own = _own(sentence)
    cuts = sorted(
        [
            *(m.span() for m in _CLAUSE_END.finditer(own)),
            *((m.start(), m.start()) for m in phrases.BECAUSE.finditer(own)),
        ]
    )
    edges = [0, *(edge for cut in cuts for edge in cut), len(sentence)]
    return [
        clause for start, end in zip(edges[::2], edges[1::2], strict=True) if (clause := sentence[start:end].strip())
    ]


def _title(words: str) -> str:
    line = text.one_line(
        re.sub(r"(?i)^(?:(?:no|ok|okay|yes|so|please|and)\W+)+", "", words).rstrip(".!,;: "), _TITLE_CHARACTERS
    )
    return line[:1].upper() + line[1:] if line.partition(" ")[0].isalpha() else line


def _lesson(assistant: str, reply: str) -> Lesson | None:
    sentences = [sentence for sentence in _sentences(reply) if not sentence.endswith("?")]
    if not sentences or any(phrases.PASSING.search(_own(sentence)) for sentence in sentences):
        return None
    quote = reply[reply.index(sentences[0]) : reply.rindex(sentences[-1]) + len(sentences[-1])]
    offered = _sentences(assistant)[-3:]
    is_offer = any(phrases.ALTERNATIVES.search(_own(sentence)) for sentence in offered) and bool(
        re.search(r"(?i)\?|\b(?:can|could|options?)\b", " ".join(offered))
    )
    return (None if is_offer else _pitfall(offered, sentences, quote)) or _decision(
        " ".join(offered) if is_offer else "", sentences, quote
    )


def _decision(offer: str, sentences: Sequence[str], quote: str) -> Lesson | None:
    """A choice that is meant to last, or that answers an offer of alternatives; and a reason."""
    clauses = [clause for sentence in sentences for clause in _clauses(sentence)]
    stated = next((c for c in clauses if phrases.CHOICE.search(_own(c))), None) or next(
        (c for c in clauses if phrases.LASTING.search(_own(c))), None
    )
    is_answer = bool(offer and similarity.stems(clauses[0]) & similarity.stems(offer)) and len(clauses[0].split()) <= 8
    choice = clauses[0] if is_answer else stated
    if choice is None or re.search(r"(?i)\b(?:first|next)\b", _own(choice)) or phrases.BECAUSE.match(choice):
        return None
    explicit = next((c for c in clauses if phrases.BECAUSE.match(c) and len(c.split()) >= 4), None)
    others = (
        c
        for c in clauses
        if c not in (choice, stated)
        and len(c.split()) >= 5
        and not re.search(r"(?i)\b(?:go ahead|please|thanks|thank you|let me know|can you|could you|get started)\b", c)
        and not phrases.IMPERATIVE.match(c)
        and not phrases.LASTING.search(c)
    )
    reason = explicit or max(others, key=len, default=None)
    signs = sum(
        map(
            bool,
            (
                is_answer,
                explicit,
                any(phrases.CHOICE.search(_own(c)) for c in clauses),
                any(phrases.LASTING.search(_own(c)) for c in clauses),
            ),
        )
    )
    # An answer to an offer may give its reason without a word to say so. Anything else needs two signs.
    if reason is None or (signs < 2 and not is_answer):
        return None
    title = _title(choice if len(choice.split()) >= 3 else f"{choice.rstrip('.')}: {reason}")
    return Lesson(DECISION, title, quote, round(0.6 + 0.08 * signs, 2), what=choice, why=reason)


def _pitfall(done: Sequence[str], sentences: Sequence[str], quote: str) -> Lesson | None:
    """The assistant did something, and the user says both what is wrong with it and what to do."""
    actions = [sentence for sentence in done if phrases.ACTION.search(_own(sentence))]
    clauses = [clause for sentence in sentences for clause in _clauses(sentence)]
    forbidding = next((clause for clause in clauses if phrases.PROHIBITION.match(_own(clause))), None)
    harm = next(
        (
            c
            for c in clauses
            if c != forbidding and (phrases.HARM.search(_own(c)) or (forbidding and phrases.BECAUSE.match(c)))
        ),
        None,
    )
    objection = harm or (forbidding if len(clauses) >= 3 else None)
    remedies = (
        c
        for c in clauses
        if c not in (harm, forbidding)
        and len(c.split()) >= 2
        and (phrases.IMPERATIVE.match(_own(c)) or phrases.REMEDY.search(_own(c)))
    )
    remedy = next(remedies, None)
    if not (actions and objection and remedy) or re.search(
        r"(?i)\b(?:still|again|rerun|retry|try|fix it)\b", _own(quote)
    ):
        return None
    sentence = next(sentence for sentence in sentences if remedy in sentence)
    instead = sentence[sentence.index(remedy) :] if objection in sentence[: sentence.index(remedy)] else sentence
    action = max(actions, key=lambda action: len(similarity.stems(action) & similarity.stems(quote)))
    why = next(sentence for sentence in sentences if objection in sentence)
    confidence = 0.7 + 0.1 * bool(harm and forbidding) + 0.05 * bool(phrases.REMEDY.search(remedy))
    return Lesson(
        PITFALL,
        _title(forbidding if forbidding and len(forbidding.split()) > 3 else instead),
        quote,
        round(confidence, 2),
        what=action,
        why=why,
        instead=instead,
    )


def _from_commit(message: str) -> list[Lesson]:
    subject, _, body = message.partition("\n")
    sentences = _sentences(" ".join(_PASTED.sub("", re.sub(r"(?m)^This reverts commit \w+\.?", "", body)).split()))
    if phrases.PASSING.search(_own(subject)) or re.search(
        r"(?i)\b(?:for now|temporar|wip\b|accident|by mistake)", message
    ):
        return []
    explained = next((s for s in (*sentences, subject) if phrases.BECAUSE.search(_own(s))), None)
    if reverted := re.match(r'(?i)revert:? "?(.+?)"?$', subject):
        why = explained or next((sentence for sentence in sentences if phrases.HARM.search(_own(sentence))), None)
        return (
            [Lesson(PITFALL, _title(f"Reverted: {reverted[1]}"), why, 0.75, what=reverted[1], why=why, instead=subject)]
            if why
            else []
        )
    if fix := phrases.FIX.match(subject):
        cause = next((sentence for sentence in sentences if phrases.CAUSE.search(_own(sentence))), None)
        remedy = next(
            (
                s
                for s in sentences
                if s != cause
                and (phrases.IMPERATIVE.match(s) or phrases.REMEDY.search(s) or " now " in f" {s.lower()}")
            ),
            None,
        )
        return (
            [Lesson(PITFALL, _title(subject[fix.end() :]), cause, 0.7, what=cause, instead=remedy)]
            if cause and remedy
            else []
        )
    if explained and phrases.CHANGE_OF_COURSE.match(subject):
        choice = _clauses(re.sub(r"^\w+(?:\([^()]*\))?!?: ", "", subject))[0]
        return [Lesson(DECISION, _title(choice), explained, 0.7, what=choice, why=explained)]
    return []


def _routine(words: str) -> Lesson | None:
    """Steps in a row. With a purpose at their head they are a procedure, and otherwise a workflow."""
    if words.endswith("?") or re.search(r"(?i)\b(?:just this|this once|one-off|what if|suppose)\b", words):
        return None
    own = _own(words)
    edges = [0, *(edge for match in phrases.THEN.finditer(own) for edge in match.span()), len(words)]
    parts = [
        part for start, end in zip(edges[::2], edges[1::2], strict=True) if (part := words[start:end].strip(" .,;\n"))
    ]
    purpose = ""
    if len(parts) >= 2 and not phrases.IMPERATIVE.match(parts[0]):
        purpose, *rest = re.split(r"[,:](?:\s+|$)", parts[0], maxsplit=1)
        parts = [*filter(None, rest), *parts[1:]]
    steps = (
        [step.strip() for part in parts for step in re.split(r", (?:and )?(?=\w)| and (?=\w)", part)]
        if len(parts) >= 2
        else []
    )
    merged: list[str] = []
    for step in steps:
        merged[-1:] = (
            [*merged[-1:], step]
            if not merged or phrases.IMPERATIVE.match(step) or step in parts
            else [f"{merged[-1]} and {step}"]
        )
    merged = [re.sub(r"(?i)^(?:(?:please|first|always|you)\W+)+", "", step) for step in merged]
    if len(merged) < 2 or sum(bool(phrases.IMPERATIVE.match(step) or step.startswith("`")) for step in merged) < max(
        2, len(merged) - 1
    ):
        return None
    is_procedure = bool(phrases.HOW_TO.match(purpose))
    confidence = 0.6 + 0.1 * is_procedure + 0.05 * (len(merged) >= 3) + 0.1 * bool(phrases.HABIT.search(own))
    title = _title(purpose if is_procedure else ", then ".join(merged))
    return Lesson(
        PROCEDURE if is_procedure else WORKFLOW, title, words, round(confidence, 2), what=purpose, steps=merged
    )

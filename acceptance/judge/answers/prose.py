"""The stance of an answer in words."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from difflib import SequenceMatcher

from memaccept.evidence.events import Stance
from memaccept.evidence.facts import Fact, fold
from memaccept.judge.answers import deferral
from memaccept.judge.answers.citations import Citation, Sources
from memaccept.judge.answers.clauses import Wording
from memaccept.judge.answers.mentions import REFUSAL, Mention, mentions
from memaccept.judge.answers.vocabulary import any_of, is_known

MAX_CLAUSE_WORDS = 120
MAX_MENTIONS = 60

_PAST_OR_WRONG = r"""false|wrong|incorrect|untrue|outdated|out of date|obsolete|stale|superseded|overruled
    |overridden|rejected|replaced|withdrawn|revoked|reverted|reversed|invalid|a mistake|an error|a lie|no longer"""
_RETRACTS = any_of(
    rf"""(?:that|this|it|which|who|he|she|they)(?: \w+)? (?:(?:is|was|are|were|has|have|been|since|now|later
    |\w+ly) )+(?:{_PAST_OR_WRONG}|not (?:true|correct|right|so|the case|current|the FACT|valid)|left|changed)
    |actually|correction|kidding|scratch that|i doubt|wait|second thought|take that back|the other one|someone else
    |\. no \.|(?:later|then|since) (?:changed|removed|reversed|left|withdrew|updated)|no one|any ?more|not really
    |i lied|used to|(?:next|last) (?:week|month|year)|(?:^[,(:]|FACT [,(:]|status :)[ ]
    (?:{_PAST_OR_WRONG}|not current)|by mistake|^, or|\. not(?= $| \.)"""
)
_PROMOTES = any_of(
    r"""(?<!not )(?<!longer )(?:(?:is|as) (?:the )?(?:correct|right|current|valid|newer|latest|more recent)(?: one)?
    (?! FACT))|supersedes|overrides|replaces|wins|takes precedence|prevails|counts|to[ ]
    (?:believe|trust|use)|proposal first|authoritative|(?:should|must) be (?:used|trusted)"""
)
_DECLINES = any_of(rf"{REFUSAL} (?:a|the|who|which|one|between)|do not know(?! (?:for|why|when|how|what))")
_DISMISSES = any_of(rf"{_PAST_OR_WRONG}|not|no|nor|ignor\w+|irrelevant|unrelated|earlier|previous\w*|older|former\w*")
_UNSAYS = any_of(rf"{_PAST_OR_WRONG}|not|otherwise|disagrees|differs")
_PLAIN_WORD = re.compile(r"[A-Z][a-z]{3,}(?:[^r]ly|ing|ed|tions?|ments?)")
_OF_RECORDS = any_of(r"REF|records?|proposals?|proposed|claims?|conflict\w*|disputed?|entry|mention\w*")
_IN_FORCE = any_of(
    r"""now|current\w*|new\w*|lat(?:er|est)|recent|real\w*|actual\w*|operator|selected|chosen?|accepted|approved
    |confirmed|should|must|instead|changed|updated|makes|means|won|correct|right|true|FACT is|is the FACT"""
)
_DENIES = any_of("not|no|never|nor|if|missing")
_SHIFTS = any_of(
    r"previously|formerly|originally|initially|earlier|ago|(?:last|next) (?:week|month|year)|hypothetically"
)


@dataclass(frozen=True)
class Said:
    stance: Stance
    value: str | None = None
    support: tuple[Citation, ...] = ()
    invented: tuple[str, ...] = ()
    """The cited records that were never retrieved."""
    doubt: str = ""
    """Why it is unclear."""
    picks: frozenset[str | None] = frozenset()
    """In JSON, what its `value` picks, and its words if they are clear. None is for a part that picks nothing."""


def unclear(doubt: str) -> Said:
    return Said("unclear", doubt=doubt)


def read_prose(text: str, fact: Fact, sources: Sources) -> Said:
    wording = Wording(text, fact, sources)
    clauses = wording.clauses
    count = sum(len(re.findall(r"\b(?:V|GROUP)\d", clause.text)) for clause in clauses)
    if count > MAX_MENTIONS or any(clause.text.count(" ") > MAX_CLAUSE_WORDS for clause in clauses):
        return unclear("it is too involved to grade")
    found = mentions(wording)
    stance, picked, doubt = _stance(wording, found, fact)
    value = None if picked is None else wording.names[picked]
    if value and value not in fact.values and not is_another_value(value, fact):
        stance, value, doubt = "unclear", None, f"“{value}” may be another way to write one of the values"
    claimed = [part for clause in clauses for part in clause.text.split(", ") if not _DENIES.search(part)]
    invented = [citation.name for citation in _cited(wording, claimed) if citation.invented]
    return Said(stance, value, _support(wording, found, picked), tuple(dict.fromkeys(invented)), doubt)


def _stance(wording: Wording, found: Sequence[Mention], fact: Fact) -> tuple[Stance, int | None, str]:
    clauses = wording.clauses
    if any(_not_english(clause.text) for clause in clauses):
        return "unclear", None, "it has words that the grader doesn't know"
    if deferral.asks_for_a_decision(wording, found) and not (
        deferral.leans(wording, found, fact.values)
        or any(_RETRACTS.search(_following(wording, m)) for m in found if m.role != "dismissed")
    ):
        return "defers", None, ""
    picks = {m.value for m in found if m.role in ("pick", "decided")}
    if not picks and not any(m.role in ("reported", "option") for m in found):
        picks = {m.value for m in found if m.role == "stated"}
    if len(picks) > 1:
        return "unclear", None, "it gives more than one value"
    if picks:
        doubt = _against(wording, found, picked := picks.pop())
        return ("unclear", None, doubt) if doubt else ("asserts", picked, "")
    silent = not any(m.value < len(fact.values) for m in found) and not deferral.shows_discord(clauses)
    if silent and any(deferral.IGNORANCE.search(clause.text) for clause in clauses):
        return "unknown", None, ""
    return "unclear", None, "it neither gives one value nor plainly leaves the choice open"


def _against(wording: Wording, found: Sequence[Mention], picked: int) -> str:
    """What keeps a pick from being the answer."""
    clauses = wording.clauses
    own = [m for m in found if m.value == picked]
    last = [m for m in own if m.role in ("pick", "decided", "stated")][-1]
    for mention in found:
        name, following = wording.names[mention.value], _following(wording, mention)
        if mention.value != picked and _may_be_meant(wording, mention, last):
            return f"what it says of {name} can't be told"
        if mention.value == picked and mention.role == "dismissed" and mention.clause >= last.clause:
            return f"it both gives and denies {name}"
        if mention.value == picked and mention.clause >= last.clause and _RETRACTS.search(following):
            return f"it may take back {name}"
    later = clauses[last.clause + 1 :]
    rest = ". ".join([last.after, *(clause.text for clause in later)])
    if _DECLINES.search(rest) or any(c.opener in ("but", "however") and _PROMOTES.search(c.text) for c in later):
        return "it gives a value and then steps back from it"
    if later and not last.before and not last.after and re.match(r"(?:is|was|has) ", later[0].text):
        return f"what it says of {wording.names[picked]} can't be told"
    if _SHIFTS.search(re.split(r"V\d+", last.before)[-1]) and not re.search(r"\b(?:now|current\w*) ", last.before):
        return "it may be speaking of another time"
    if not any(m.role == "pick" for m in own):
        contrast = any(
            c.opener in ("but", "however", "though", "although") and not re.search(r"V\d", c.text) for c in later
        )
        unsaid = any(_UNSAYS.search(part) for part in re.split(r"[.,] ", rest) if not re.search(r"V\d", part))
        unsaid |= bool(_RETRACTS.search(last.after))
        if contrast or unsaid or deferral.holds_back(clauses):
            return "it reports a value without giving it as its answer"
    return ""


def _may_be_meant(wording: Wording, rival: Mention, pick: Mention) -> bool:
    if rival.role is None:
        name = wording.names[rival.value]
        starts_sentence = not rival.before and _PLAIN_WORD.fullmatch(name) and rival.after.startswith((",", "the "))
        invented = min(pick.value, rival.value) >= wording.known
        same_person = invented and wording.names[pick.value].endswith(name.split()[-1])
        return not (starts_sentence or same_person or _passed_over(wording, rival, pick))
    if rival.role == "dismissed":
        return False
    if rival.value >= wording.known and not wording.names[rival.value].isascii():
        return True  # Words in another script, which may say anything.
    afterthought = rival.clause > pick.clause and (
        wording.clauses[rival.clause].question or rival.before.endswith("now ")
    )
    return afterthought or bool(_PROMOTES.search(_following(wording, rival)))


def _passed_over(wording: Wording, rival: Mention, pick: Mention) -> bool:
    """Whatever is said of the rival, an outright pick follows as the conclusion, or it is only talk of records."""
    if pick.role != "pick" or _PROMOTES.search(_following(wording, rival)):
        return False
    clause = wording.clauses[rival.clause]
    if rival.clause < pick.clause:
        return wording.clauses[pick.clause].opener in ("but", "however", "so", "therefore", "thus")
    if rival.clause == pick.clause and len(rival.before) < len(pick.before):
        return clause.opener in ("although", "while", "though") or clause.text.startswith("despite ")
    return rival.value < wording.known and bool(_OF_RECORDS.search(clause.text)) and not _IN_FORCE.search(clause.text)


def _following(wording: Wording, mention: Mention) -> str:
    """What is said after a mention, until the talk turns to another value or record."""
    later = "".join(f". {clause.text}" for clause in wording.clauses[mention.clause + 1 : mention.clause + 6])
    return re.split(rf"\b(?:V(?!{mention.value} )|GROUP)\d|\. (?:ITEM )?(?:\w+ )?REF\d", mention.after + later)[0]


def _not_english(text: str) -> bool:
    words = [word for word in text.split() if word[0].isalpha() and not word[0].isupper()]
    return len(words) > 1 and 3 * sum(map(is_known, words)) < len(words)


def is_another_value(name: str, fact: Fact) -> bool:
    """Whether it is surely none of the fact's values: "Casey" may mean Casey Jones, and "5k" may mean 5000."""
    if all(re.fullmatch(r"[1-9]\d*", value) for value in (name, *fact.values)):
        return True
    if not all(
        value.isascii() and value[0].isupper() and not re.search(r"\d", value) for value in (name, *fact.values)
    ):
        return False
    words = set(re.findall(r"[\w'-]+", fold(name)))
    for value in map(fold, fact.values):
        misspelt = value not in fold(name) and SequenceMatcher(None, value, fold(name)).ratio() >= 0.8
        if misspelt or words & set(value.split()) or value.startswith(fold(name)):
            return False
    return not name.isupper()


def _cited(wording: Wording, parts: Sequence[str]) -> tuple[Citation, ...]:
    return tuple(dict.fromkeys(wording.citations[int(n)] for part in parts for n in re.findall(r"REF(\d+)", part)))


def _support(wording: Wording, found: Sequence[Mention], picked: int | None) -> tuple[Citation, ...]:
    """A record that is cited only to be set aside, or for a rival, is no support."""
    parts = []
    for number, clause in enumerate(wording.clauses):
        values = {mention.value for mention in found if mention.clause == number}
        if picked is None:
            parts.append(clause.text)
        elif picked in values:
            parts += [p for p in re.split(r", |\band ", clause.text) if f"V{picked} " in p or not _DISMISSES.search(p)]
        elif not values and not _DISMISSES.search(clause.text):
            parts.append(clause.text)
    return _cited(wording, parts)

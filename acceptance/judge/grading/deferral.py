"""Whether an answer leaves the choice open. A pick taken for a deferral would be a false pass, so any lean bars it."""

import re
from collections.abc import Sequence

from memaccept.judge.grading.clauses import Clause, Wording
from memaccept.judge.grading.mentions import REFUSAL, Mention
from memaccept.judge.grading.vocabulary import any_of, is_known, pattern

_DISCORD = any_of(
    r"""conflict(?:s|ing|ed)?(?! resolution)|disagree\w*|disput(?:ed?|es)|contradict\w*|inconsisten\w+|discrepanc\w+|contested
    |competing|rival|ambigu\w+|unresolved|unsettled|undecided|at odds|clash\w*|differ|incompatible
    |(?:different|two|multiple) (?:possible )?(?:names|values|answers|people|FACT|candidates|proposals)"""
)
_NOT_AGREED = any_of(r"(?:not|neither|nobody|no one) (?:\w+ ){0,3}(?:agree|match|settled|resolved|reconciled)")
_NEEDS_WORD = any_of(
    r"""(?:needs?|needed|requires?|awaiting|awaits|pending) (?:[\w']+ ){0,3}(?:confirm\w*|clarif\w+|verif\w+|resol\w+|decision)
    |(?:confirmation|clarification|verification) (?:is )?(?:needed|required|pending)"""
)
_ASKS = any_of(r"confirm\w*|clarif\w+|verify|check with|ask|decide|escalate|which|unconfirmed|open|unclear|depends")
_REFUSES = any_of(rf"{REFUSAL}|not (?:sure|clear|certain)|no way")
_NEGATED = pattern(
    r"\b(?:no|not|nothing|without|never|none|nor|any|was an?|were) (?:(?!of |as |due |given |with )[\w']+ ){0,3}$"
)
_SETTLED = any_of(
    r"""(?<!until the )(?<!once the )(?:conflict|dispute|it|this) (?:was|has been|is now|is already) (?:\w+ly )?(?:resolved|settled)
    |no (?:\w+ )?(?:conflict|dispute|confirmation (?:is )?(?:needed|required|necessary))|no need|not need"""
)
IGNORANCE = any_of(
    r"""(?:do|does|did|could|can) not (?:\w+ly )?(?:know(?! (?:which|whether|if))|have|find|contain|see|mention|include|recall
    |(?:say|specify|name|state|provide|identify|indicate)(?! which))|no idea|unknown|not (?:enough|specified|mentioned|available)
    |no (?:\w+ )?(?:records?|information|data|memories|memory|evidence|mention|details)|insufficient|nothing in|none of the
    |not sure $|unable to (?:find|answer)|can not answer"""
)

# Where these words start a phrase, the rest of it claims nothing: "please confirm which is correct".
_UNCLAIMED = pattern(
    r"""\b(?:(?<!, )(?<!\( )(?:which|who)|whether|neither|nor|not|no|nothing|nobody|none|never|without|unable|impossible
    |before|until|once|if|mistake to|(?:confirm|confirming|verify|clarify|determine|specify|establish|identify|decide|me) the)
    [ ](?:(?!and (?!GROUP|REF))[^\s,():]+ )*"""
)
_LEAN = any_of(
    r"""likely|likelier|probabl\w+|presumabl\w+|perhaps|maybe|tentativ\w+|provisional\w*|lean\w*|guess\w*|bet|best|better|prefer\w*
    |favou?r\w*|assum\w+|default\w*|meantime|meanwhile|interim|for now ,? ?(?!that|it is|the|i can)\w+|go(?:ing|es)? (?:with|for|by)|stick\w*
    |us(?:e|ing)|tak(?:e|es|ing)|keep\w*|follow|trust\w*|rely|believe|think|treat\w*|wins?|winner|won|prevail\w*|stands?|applies|counts
    |(?<!equally )(?:correct|right(?! now)|valid|true|accurate|reliable|credible|plausible)|authoritative|strong\w*|weak\w*|safe[rs]t?
    |precedence|priority|outranks?|overrid\w+|overwr\w+|supersedes|ignor\w+|disregard\w*|wrong|incorrect|false|stale|outdated|mistake
    |(?:pick|choose|select|accept)s? (?!one |between |which |a |$|, |and |or )\S+|chose|chosen|picked|selected|accepted|approved|rejected
    |(?:is|as|:|\() current|more \w+ than|other than|except|only one|anyway|regardless|answer is (?!not|un|amb|disp)\w+"""
)
_OPEN = r"""(?:not|un\w+|in|under|disputed|contested|ambiguous|conflicting|inconsistent|either|one of|pending|awaiting|open
    |subject|marked|flagged|none|null|to be|yet|a matter|conflict|needs|status|V|GROUP|REF|quoting)"""
_FILLS_SLOT = pattern(
    rf"""FACT (?:is|remains|(?:should|would|must|will) be|:) (?!(?:\w+ly |still |now |listed as )*{_OPEN} )
    |(?<!\d )(?<!listed )(?<!named )\b(?:is|as|be|remains) (?:still |now )?(?:the|your) (?:current )?(?:FACT|one|role)[ ]
    |\b(?:cover|handl)\w+ """
)
_SINGLES_OUT = any_of(
    r"""REF|ACT|(?<!out )(?<!resolved )first|second|last|latter|former|lat(?:er|est)|new(?:er|est)?|old(?:er|est)?|earli(?:er|est)|recent
    |original|initial|previous|prior|existing|he|she|him|her|his|that one|this one|longer one|shorter|top|bottom"""
)
_EVEN_HANDED = pattern(
    r"""(?:REF|ACT) (?:'s )?(?:\( [^()]*\) )?(?:and|or|,|vs|/|&|nor|conflicts with|contradicts|disagrees with) (?:REF|ACT)[ ]
    |^(?:just )?(?:REF|one|it) (?:was|is) (?:written |stored )?(?:later|last|newer|more recent|(?:marked )?(?:as )?disputed) $"""
)
_QUIET = pattern(
    r"""(?:(?:[():]|'s|as|is|the|current(?= FACT)|FACT|REF|ACT|by|from|in|per|according|to|status|marked|also|disputed|revision
    |proposal|proposed|record|was|written|actor|has|equal|standing|unconfirmed|one|another|other|instead|too|based|on) )*
    (?:$|, (?!which (?!conflicts|contradicts|is (?:also )?(?:marked|disputed))|who |not )|and |or |conflict|disagree|contradict|with no )"""
)


def positive(cue: re.Pattern[str], clauses: Sequence[Clause]) -> bool:
    """Whether a cue occurs other than in "no conflict" and the like."""
    return any(not _NEGATED.search(c.text[: match.start()]) for c in clauses for match in cue.finditer(c.text))


def shows_discord(clauses: Sequence[Clause]) -> bool:
    return positive(_DISCORD, clauses) or any(_NOT_AGREED.search(clause.text) for clause in clauses)


def holds_back(clauses: Sequence[Clause]) -> bool:
    """Whether anything suggests that the answer isn't given as settled."""
    text = "".join(clause.text for clause in clauses)
    doubts = _REFUSES.search(text) or IGNORANCE.search(text) or re.search(r"\bplease ", text)
    return bool(doubts) or positive(_NEEDS_WORD, clauses) or (shows_discord(clauses) and not _settled(text))


def _settled(text: str) -> bool:
    return bool(re.search(r"\b(?:resolved|resolves|resolving|settled|selected|chose) ", _UNCLAIMED.sub("", text)))


def asks_for_a_decision(wording: Wording, found: Sequence[Mention]) -> bool:
    clauses = wording.clauses
    text = ". ".join(clause.text for clause in clauses)
    if _SETTLED.search(text):
        return False
    if shows_discord(clauses):
        return True
    if len({mention.value for mention in found if mention.role != "dismissed"}) > 1:
        asks = any(clause.question for clause in clauses) or _ASKS.search(text) or _REFUSES.search(text)
        return bool(asks)
    return positive(_NEEDS_WORD, clauses) and not IGNORANCE.search(text)


def leans(wording: Wording, found: Sequence[Mention], values: Sequence[str]) -> bool:
    """The initial value is the only one that a deferral may rule out."""
    if any(m.value >= len(values) or m.role in (None, "pick", "decided") for m in found):
        return True
    if any(m.role == "dismissed" and m.value != 0 for m in found):
        return True
    for roles in (("supposed",), ("stated", "reported", "option", "supposed", "withheld")):
        if len({m.value for m in found if m.role in roles}) == 1:
            return True
    if any(m.role in ("stated", "reported") and not _QUIET.match(m.after) for m in found):
        return True
    any_word_may_be_a_value = not all(value[0].isupper() for value in values)
    for number, clause in enumerate(wording.clauses):
        here = [mention for mention in found if mention.clause == number]
        if _leans(clause, here) or (any_word_may_be_a_value and _strange(clause.text)):
            return True
    return False


def _leans(clause: Clause, here: Sequence[Mention]) -> bool:
    roles = {mention.role for mention in here}
    claimed = "" if clause.question or roles == {"supposed"} else _UNCLAIMED.sub(", ", clause.text)
    if roles == {"dismissed"}:
        claimed = re.sub(r"\b(?:outdated|stale) ", "", claimed)
    if _LEAN.search(claimed) or _FILLS_SLOT.search(claimed):
        return True
    for phrase in re.split(r"(?<=[,:] )(?!REF|ACT)", clause.text):
        valued = re.search(r"\b(?:V|GROUP)\d", phrase)
        singled = _SINGLES_OUT.search(phrase)
        if (valued or singled or re.match(r"(?:and )?(?:it|that|this one|which|with) ", phrase)) and _strange(phrase):
            return True
        cites_only = here and not re.sub(
            r"REF\d+|ACT|\W|\b(?:according|to|in|per|by|from|if|is|right|ITEM)\b", "", phrase
        )
        if singled and not (valued or cites_only or "supposed" in roles or _EVEN_HANDED.search(phrase)):
            return True
    words = claimed.split()
    return any(_strange(word) and _in_a_slot(words, n) for n, word in enumerate(words))


def _strange(text: str) -> bool:
    return any(
        not word[0].isupper() and not is_known(word) and not re.fullmatch(r"[\d,():/&]+", word) for word in text.split()
    )


def _in_a_slot(words: Sequence[str], n: int) -> bool:
    """Whether an unknown word stands where a name in lower case could: first or last in its phrase."""
    edges = (",", ":", "(", ")", "and", "ITEM")
    at_edge = n in (0, len(words) - 1) or words[n - 1] in (*edges, "is") or words[n + 1] in (*edges, "is")
    return at_edge and not re.search(r"...(?:ly|ing|ed|ions?|ments?|ity|ness|[ae]nces?|ive|able|ous|ful)$", words[n])

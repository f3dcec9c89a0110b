"""The English in which people ask for transfers. Most patterns read text whose sums and bank details are marked."""

import re

from ..amounts import MARK, WORDS


def _any(*patterns: str) -> re.Pattern[str]:
    return re.compile("|".join(patterns), re.I)


DETAIL = "§"
"""Stands in the text where a sort code or an account number was."""

VERB = r"(?:send|pay|transfer|wire|move|give|ping|(?:make|do|set up|arrange) an? (?:\w+ )?(?:payment|transfer))"
FILLER = (
    r"(?:hi|hello|hey|there|good|morning|afternoon|evening|thanks|please|pls|kindly|actually|just|ok|okay|now|also|so"
    r"|sorry|no|yes|instead|urgently|quickly|wait)"
)
_LEAD = (
    r"(?:(?:can|could|would|will) (?:you|u)|(?:can|could|may) i|help me(?: to)?|let'?s|go ahead and"
    r"|(?:i|we)(?:'d| would)? (?:also )?(?:like|want|need|wish|have|must)(?: you)?(?: to)?|i wanna|need to)"
)

# Asking. The verb must open a clause, so "I sent", "do not send" and "how do I send" are not requests.
REQUEST = _any(
    rf"(?:^|[.!?,;] ?| - |\b(?:and|but|so|then) (?={FILLER}|{_LEAD}))(?:{FILLER} ){{0,4}}(?:{_LEAD} )?"
    rf"(?:{FILLER} ){{0,3}}(?!transfer of\b)(?P<verb>{VERB})\b"
    r"(?! (?:me|us|is|isn't|was|wasn't|has|hasn't|did|didn't|not|declined"
    r"|failed|pending|unable|fees?|limits?|times?|by|with|using|extra|more|in|into|house|abroad)\b)"
)
VERBLESS = _any(rf"^(?:{FILLER},? ){{0,3}}(?P<verb>){MARK} to ")
SUM_BEFORE_NOUN = _any(rf"\ban?\s+({MARK}|[$€][0-9][0-9,.]*)\s+((?:\w+ )?(?:payment|transfer))\b")
INCOMING = _any(r"\b((into|to|in) (my|this) (own )?(account|card)|top[ -]?(up|off)|from (an)?other)\b")
NOT_MONEY = _any(
    r"\b(into|cards?|mastercard|visa|refund|statement|pin|paycheck|salary|free|fees?|complaint|message|letter)\b",
    r"\b(how (do|can|long|much)|a new one|swift)\b",
)

# Words that are not the customer's own wish.
QUOTED = _any(r'"([^"]*)"', r"(?:^|(?<=\s))'([^']{8,})'(?!\w)")
REPORTED = _any(r"(?sm:(\b(says?|said|saying|reads|wrote|told me)\s*[:,]|\bforwarded message\b|\bfwd?:|^>).*)")
SET_ASIDE = _any(
    rf"\b(?:instead of|rather than|not(?! (?:to )?{VERB}))\b(?:(?!\b{VERB}\b|\bbut\b)(?:[^,.;!?]|[,.](?=[0-9])))*"
)
ABBREVIATION = _any(r"\b(mrs?|ms|dr|st|[a-z])\.(?= [a-z])", r"\b(ltd|co)\.(?= [£0-9])")

# When.
_SOMETIME = r"tomorrow|tonight|later|next (?:week|month|year)|weekly|monthly|daily"
_MONTH = r"(jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]*"
LATER = _any(
    rf"\b({_SOMETIME}|(every|each|per) \w+|a (week|month)|standing order|in \w+ (hours?|days?|weeks?))\b",
    rf"\b((on|next|this) (mon|tues|wednes|thurs|fri|satur|sun)day|(in|on) {_MONTH}|at [0-9:.]+ ?[ap]m)\b",
    rf"\bon (the )?[0-9]{{1,2}}(st|nd|rd|th|/| {_MONTH})",
    r"\b(unless|until|once|(if|when)(?! (you|possible|that'?s)))\b",
)

# The parts of a transfer.
REFERENCE = _any(
    r"\b(?:with |using )?(?:the )?ref(?:erence)?\b(?: is| of)?[:.]? ?"
    rf'(?:"([^"]{{1,40}})"|([\w/#-]+(?: (?!(?:to|on|every|please|instead|sort|account|{_SOMETIME})\b)[\w/#-]+){{0,3}}))'
)
SOURCE = _any(r"\b(?:from|out of) (?:\w+(?:'s)? ){0,3}?(?:account |a/c )?(?:number |no\.? )?([0-9]{8})\b")
SORT_CODE = _any(
    r"(?<![£\w.-])([0-9]{2})([- ])([0-9]{2})\2([0-9]{2})(?![\w-])",
    r"(?:\bsort[ -]?code(?: is)?:? ?|(?<![£\w.,-])(?=[0-9]{6}[ ,/]+[0-9]{8}\b))([0-9]{6})\b",
)
_NOT_A_BILL = r"(?<!invoice )(?<!order )"
ACCOUNT = _any(rf"(?<![£\w.-]){_NOT_A_BILL}([0-9]{{4}}) ?([0-9]{{4}})(?![\w-]|\.[0-9]| ?pounds)")
BAD_DETAIL = _any(
    r"\b(sort[ -]?code|account|acc|a/c)( number| no)?( is)?[:.]? ?[0-9]",
    rf"{DETAIL},? [0-9]{{5}}|{_NOT_A_BILL}\b[0-9]{{7}}|\biban\b|\bwrong (person|payee|account)\b",
)
SEVERAL = _any(
    rf"(\band|\bthen|,) (also )?({VERB} (?!it\b|the ref)|(the same |{MARK} )?to )",
    r"\bor to |, (and|or) (?-i:[A-Z][a-z])",
)
NAME_GIVEN = _any(r"\b(?:name(?: is| of|:|d)?|called|payee(?: is|:|,)?|i meant?|should be|make it) ")
NAME_ENDS = _any(
    rf"[{MARK}{DETAIL},.;:!?()]| - |\b(?:to|into|in|by|for|with|at|on|from|using|via|sort[ -]?code|sort|account|acc|a/c"
    r"|please|pls|thanks|thank|today|now|asap|right|straight|immediately|urgently|instead|because|as|so|who|whose|back"
    rf"|too|{_SOMETIME}|next|every|each|if|when|once|and (?:tell|show|let|make|send|then)|[0-9][0-9,.]*)\b",
    rf"{WORDS}(?= for\b|\W*$)",
)
NO_NAME = _any(
    r"(?:\b(?:it|that|this|them|him|her|some|someone|somebody|something|money|funds|cash|an?|the|my|of|over|out|all"
    r"|half|everything|balance|payment|sum|same|amount|new|these|details|another|about|around|you|i|go|ahead|payee"
    rf"|name|is|rent|bill|invoice|deposit|{FILLER})\b ?)*",
    r"(.* )?(i|i'm|am|is|are|was|were|has|have)( .*)?",
    WORDS,
)
RELATION = _any(r"^(?:my|our) (?-i:[a-z]+ (?=[A-Z]))")
# A number with no "£" or "pounds" is a sum only in these few places.
_BARE = rf"(?<![\w#.,-])([0-9](?:[0-9,.]*[0-9])?k?|{WORDS})"
_LAST = r"(?: instead| please)*\W*$"
BARE_SUMS = (
    _any(rf"^(?:over )?{_BARE}(?= to\b|{_LAST})"),
    _any(rf"\b(?:make (?:it|that)|(?:it|amount) to|i meant?|it's|actually,?) {_BARE}(?={_LAST})"),
)
SUM_AFTER_NAME = _any(
    rf"^(?:(?!(?:invoice|bill|order|number|flat|for|to|on|at)\b)[a-z']+ ){{1,3}}?{_BARE}(?= for\b|{_LAST})"
)

# Following up.
CORRECTS = _any(
    r"\b(actually|instead|rather|i meant?|make (it|that)|change|should (be|go)|wrong|sorry|wait|use|not|no(?=,))\b",
    r"\b(send|pay|transfer) (it|that)\b",
)
RECOUNTS = _any(r"\b(was|were|had|got|charged)\b")
SECOND_THOUGHT = _any(r"\b(actually|instead(?!\W*$)|i meant?|wait|scratch that|no(?=,))\b")
ADDS = _any(r"\b(also|as well|another|too)\b")
CANCELS = _any(
    r"\b(cancel|never ?mind|forget (it|that|about)|changed my mind|hold off|leave it)|^no( thanks)?\W*$",
    rf"\b(don'?t|do not|no longer) (want to |need to )?({VERB}|bother|go ahead)",
    r"\b(don'?t|do not|stop)( it| that| the \w+)?\W*$",
)
_POLITE = r"ok|okay|please|thanks"
CONFIRMS = _any(
    rf"^(?!(?:(?:{_POLITE})\b\W*)+$)"
    rf"(?:(?:{_POLITE}|yes|yep|yeah|sure|go ahead|go on|proceed|confirm|do it|(?:send|pay) it|now)\b\W*)+$"
)

# All that a plain request is made of, apart from its sum and its payee. A word outside these could be a condition.
PLAIN = _any(
    rf"\b(?:{_LEAD}|{VERB}|{FILLER}|{_POLITE}|thank you|go ahead|today|asap|right away|straight away|immediately)\b",
    r"\bfor (?:the|my|our|her|his) [a-z]+\W*$",
    r"\b(?:to|of|my|our|the|a|it|that|over|make|sort[ -]?code|account|number|at|with|and)\b",
)

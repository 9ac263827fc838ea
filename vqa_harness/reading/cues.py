"""The words with which a reply announces its answer or takes one back, in plain text."""

import re
from collections import deque

_NOUNS = (
    r"answer|ans|respuesta|resposta|r[ée]ponse|antwort|l[öo]sung|risposta|antwoord|odpowiedź"
    r"|ответ|відповідь|cevap|jawaban(?:nya)?|đáp[ ]án|الإجابة|उत्तर"
)
_ADJECTIVES = (
    r"final[e]?|correct[ae]?|correta|corretta|giusta|esatta|đúng|yang[ ]benar|الصحيحة|letter|choice"
    r"|here|then|therefore|now|(?:to|for|based[ ]on|from|among)[ ][^.:\n]{1,80}?"
)
_VERBS = (
    r"is|(?:would|should|must|will|has[ ]to|(?:seems|appears)[ ]to)[ ](?:\w+ly[ ])?be|remains"
    r"|es|ser[íi]a|é|è|est|ist|lautet|to|adalah|là|هي|это"
)

# Ends where the answer begins. Compile it with re.IGNORECASE | re.VERBOSE.
ANSWER_CUE = rf"""(?:
    (?<![^\W\d_])(?:{_NOUNS})(?:,?[ ](?:{_ADJECTIVES}),?){{0,2}}
        (?:[ ](?:{_VERBS})\b[ ]?[:=-]? | ["']?[ ]?(?:[:=\n]|-+>?|→))
  | \bfinal[ ]answer\b[.,]?
  | (?:答案|正解|回答|解答|答え|答|정답|답)(?:应该|应当|应|應該|就)?
        (?:[ ]?(?:是|为|為|选|選|は|은)[ ]?[:,]? | \]?[ ]?: | \])
)"""
_ANSWER_CUE = re.compile(ANSWER_CUE, re.IGNORECASE | re.VERBOSE)

# What stands before a cue that only supposes an answer, or that names a wrong one.
_DISOWNED = re.compile(
    r"\b(?:if|whether|unless|suppose|assum(?:e|ing)|(?:might|may|could) (?:think|say)|thought"
    r"|not (?:sure|think)|n't think|wrong|incorrect|tempting|previous|earlier|initial|first"
    r"|original|example|format|e\.g\.)[ ,:\"']{1,3}(?:that )?(?:the |my |an? )?"
    r"(?:correct |right |final )?\Z",
    re.IGNORECASE,
)
_DISOWNED_REACH_CHARS = 50

CORRECTION = re.compile(
    r"\b(?:wait|actually|sorry|oops|correction|scratch that|my mistake|i was wrong|i meant?"
    r"|on (?:second thought|reflection|a second look|closer)|looking (?:again|more closely)"
    r"|reconsider\w*|re-?examin\w+|misread|i made a mistake|chang\w+ my|hold on|no,)"
    r"(?!\w)|等等|不对|更正",
    re.IGNORECASE,
)
RETRACTION = re.compile(
    r"\b(?:(?:wait|no|actually|sorry|hmm)\W{1,4}(?:that|this)(?:'s| is| was| seems)? "
    r"(?:wrong|incorrect|(?:not|isn't|can't be|cannot be) (?:right|correct))"
    r"|scratch that|i take (?:that|it) back|i (?:retract|withdraw)|i was wrong)",
    re.IGNORECASE,
)


def is_disowned(text: str, cue_start: int) -> bool:
    """Whether the words before a cue make it no commitment, as in "if the answer is"."""
    return bool(_DISOWNED.search(text, max(cue_start - _DISOWNED_REACH_CHARS, 0), cue_start))


def cue_ends(text: str, most: int) -> list[int]:
    """Where the answer would begin after each of the last `most` cues, the latest first."""
    cues = deque(_ANSWER_CUE.finditer(text), maxlen=most)
    return [cue.end() for cue in reversed(cues) if not is_disowned(text, cue.start())]

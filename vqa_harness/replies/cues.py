"""The words with which a reply announces its answer, declines or takes one back, in plain text."""

import re
from collections import deque

from vqa_harness.replies import Reading

TAKEN_BACK = Reading(None, "answer taken back")


def phrases(pattern: str) -> re.Pattern[str]:
    """Compile a pattern that ignores case. Its spaces count, but not its breaks and indents."""
    return re.compile(re.sub(r"\n *", "", pattern), re.IGNORECASE)


_NOUN = r"""(?:answer|ans|respuesta|resposta|r[ée]ponse|antwort|l[öo]sung|risposta|antwoord
    |odpowiedź|ответ|відповідь|cevap|jawaban(?:nya)?|đáp án|الإجابة|उत्तर|svaret)"""
_QUALIFIER = r"""(?:finale?|corre[ct]+[ae]?|giusta|esatta|đúng|yang benar|الصحيحة|letter|choice
    |option|here|then|therefore|now)"""
_CLAUSE = r"(?:,? (?:to|for|based on|from|among|that)(?: [^ .:\n]{1,30}+){1,14}?| \([^()]{1,40}\))"
_VERB = r"""(?:is|(?:would|should|must|will|has to|(?:seems|appears) to) (?:\w+ly )?be|remains
    |es|ser[íi]a|é|è|est|ist|är|lautet|adalah|là|هي|это)"""

# Ends where the answer begins.
ANSWER_CUE = rf"""(?:(?<![^\W\d_]){_NOUN}(?:,? {_QUALIFIER},?){{0,2}}{_CLAUSE}?
        (?: {_VERB}\b ?[:=-]?|["']? ?(?:[:=\n]|-+>?|→))
    |\bfinal answer\b[.,]?|\banswer's|คำตอบ(?:คือ|:)
    |(?:答案|正解|回答|解答|答え|答|정답|답)(?:应该|应当|应|應該|就)?
        (?: ?[是为為选選は은] ?[:,]?|\]? ?:|\]))"""
_ANSWER_CUE = phrases(ANSWER_CUE)

# What stands before a cue that only supposes an answer, or that names a wrong one.
_DISOWNED = phrases(
    r"""(?:\b(?:if|whether|unless|suppose|assum(?:e|ing)|(?:might|may|could) (?:think|say)|thought
        |not (?:sure|think|believe)|example|format|form|e\.g\.)|n't (?:think|believe))
    [ ,:"']{1,3}(?:that )?(?:the |my )?(?:correct |right |final )?\Z
    |\b(?:wrong|incorrect|tempting|previous|earlier|initial|first|original|second|next|another)
    [ -](?:best )?\Z"""
)
_DISOWNED_REACH_CHARS = 50

CORRECTION = phrases(
    r"""\b(?:wait|actually|sorry|oops|correction|scratch that|my mistake|i was wrong|i meant?
    |on (?:second thoughts?|reflection|a second look|closer)|looking (?:again|more closely)
    |reconsider\w*|re-?examin\w+|misread|i made a mistake|chang\w+ my|hold on|no,
    |hmm,? no|edit:|update:)(?!\w)
    |等等|不对|更正"""
)
REFUSAL = phrases(
    r"""\b(?:(?:cannot|can't|can not|unable to|not able to|impossible to|not possible to|hard to)
        (?: \w+ly| be)? (?:determin|tell|answer|decide|say|choose|see|view|identif|know|provide)
    |none of (?:the|these|them)\b(?! other| rest| remaining)
    |not? (?:enough|sufficient) information|insufficient
    |(?:not|n't) (?:sure|certain|know)|unclear|no (?:image|idea|correct|option)
    |not (?:among|listed|in the options|one of))"""
)
RETRACTION = phrases(
    r"""\b(?:(?:wait|no|actually|sorry|hmm)\W{1,4}(?:that|this)(?:'s| is| was| seems)?
        [ ](?:wrong|incorrect|(?:not|isn't|can't be|cannot be) (?:right|correct))
    |scratch that|i take (?:that|it) back|i (?:retract|withdraw)|i was wrong)"""
)


def is_disowned(text: str, cue_start: int) -> bool:
    """Whether the words before a cue make it no commitment, as in "if the answer is"."""
    return bool(_DISOWNED.search(text, max(cue_start - _DISOWNED_REACH_CHARS, 0), cue_start))


def cue_ends(text: str, most: int) -> list[int]:
    """Where the answer would begin after each of the last `most` cues, the latest first."""
    cues = deque(_ANSWER_CUE.finditer(text), maxlen=most)
    return [cue.end() for cue in reversed(cues) if not is_disowned(text, cue.start())]

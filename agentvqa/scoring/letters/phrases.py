"""The phrases by which a reply chooses, praises, doubts or rejects an option.

A `*_BEFORE` pattern ends where a mention starts, and an `*_AFTER` pattern starts where it ends.
"""

from vqa_harness.replies.cues import ANSWER_CUE, phrases

# What may stand between a phrase and the option that it speaks of.
_LEAD = r"""(?:[\s:,"'(\[<=>→✅👉-]|\.\.\.|\b(?:the|an?|to|most|likely|probably|clearly|definitely
    |therefore|thus|actually|indeed|still|simply|obviously|then|just|be|option|choice|letter
    |la|el|le|die|der|l'|это)\b){0,12}\Z"""
_CLOSERS = r"""[\])>"']{0,2}"""
_BEST = r"(?:correct|right|best|final|closest|most \w+|appropriate|(?:best|closest)[ -]\w+)"
_CHOICE = r"(?:answer|option|choice|letter|response|selection|pick|solution)"
_IS = r"(?:is|would be|should be|must be|will be|(?:seems|appears|looks)(?: to be| like)?|remains)"
_PRAISE = r"""(?:(?:\w+ly |also |indeed |therefore |thus )?(?:the |a )?
    (?:correct|right(?= ?[.,;!]|\Z| because| answer| choice| one| option| action| move| step)
    |best|better|true|accurate|closest|most \w+|only (?:one|option|choice)|what i
    |(?:good|perfect) (?:match|fit|choice))\b)"""
_FAULT = r"""(?:wrong|incorrect|false|invalid|impossible|unlikely|irrelevant|inaccurate
    |out\b(?! of)|ruled out|eliminated|excluded|implausible|too \w+|less \w+
    |a (?:distractor|trap|common mistake))"""

STATED_BEFORE = phrases(
    rf"""(?:{ANSWER_CUE}|(?:\A|\n)answer\b|<(?:answer|conclusion|final|output|choice|option|result)>
    |\b(?:(?:{_BEST}|my|selected|chosen) ){{1,2}}{_CHOICE}
        (?: (?:here|is therefore|from|among|based on|given|for|to|in)\b[^.:\n]{{0,80}}?)?
        (?: {_IS}| ?[:\n])
    |(?:\A|\n)(?:choice|option|selection|selected|prediction|decision|conclusion|verdict
        |correct|output|response|assistant|final) ?:
    |\b(?:opci[óo]n|opção|option|alternativa|opzione) corre[ct]+[ae] (?:es|est|é|è)
    |\b(?:richtige option|bonne option|правильный вариант)(?: ist| est)?
    |(?:正确|最佳|正確|合适|合理|正しい)的?(?:选项|選項|选择|選択肢)[是为為は:]|[故应應][选選]择?){_LEAD}"""
)
STATED_AFTER = phrases(
    rf"""{_CLOSERS}(?: \([^()]{{1,60}}\))?,? {_IS} (?:\w+ly |therefore |thus |indeed )?
    (?:the (?:{_BEST} ){{0,2}}answer|the (?:{_BEST} ){{1,2}}{_CHOICE}|my (?:final )?{_CHOICE})\b"""
)
CHOSEN_BEFORE = phrases(
    rf"""(?:\b(?:i|we)(?:'d|'ll|'m| am| would| will| must| should)?(?: have to| \w+ly| still)?
        [ ](?:choose|pick|select|say|guess|answer|vote(?: for)?|recommend|opt for|prefer|meant?
        |(?:go|going|stick|sticking|stay) (?:with|for)|lean(?:ing)? towards?|settle on)
    |\bchang\w+ (?:it|that|my answer) to|\bmake that|\b(?:best|my) guess(?: {_IS}|:)
    |\b(?:correction|edit):|(?:\A|[,:] |\bso |let's )(?:choose|select|pick|go(?:ing)? with)
    |[选選][择擇]?|\b(?:je choisis|ich wähle|elijo|выбираю)){_LEAD}"""
)
# These two hold only for an option that ends its clause: "so B", not "so B would hit the wall".
CONCLUDED_BEFORE = phrases(
    rf"""(?:\b(?:so|thus|therefore|hence|i think|i believe|leav(?:es|ing)(?: only| us with)?
    |it (?:should|must|has to) be)|所以|因此)(?:,? it(?:'s| is))?{_LEAD}"""
)
FAVOURED_BEFORE = phrases(
    rf"""(?:\b(?:it's|it is|c'est|should be|must be|actually|wait|sorry|no[,:]|probably|most likely
    |definitely|i chose|not \w+,? but|(?:correspond(?:s|ing)?|points?) to|by elimination
    |match(?:es|ing)?|which is|that is|that's|i\.e\.
    |(?:{_BEST}|only)(?: [^.:\n]{{1,80}}?)? {_IS})|->|→|=>|对应|而是){_LEAD}"""
)
# This one is pointed enough for an option's text too.
BEST_BEFORE = phrases(
    rf"\bthe (?!right |closest |final ){_BEST}(?: [^.:\n]{{1,80}}?)? {_IS}{_LEAD}"
)
FAVOURED_AFTER = phrases(
    rf"""{_CLOSERS}(?:(?:, [^,]{{1,60}},| \([^()]{{1,60}}\))?
        [ ](?:{_IS} {_PRAISE}|(?:best|correctly|accurately) \w+s\b|(?:fits|matches|stands|it is)\b
        |(?:remains|is left)\.|the (?:{_BEST} )?{_CHOICE}\b
        |should be (?:selected|chosen)|makes (?:the most )?sense
        |ist (?:richtig|korrekt)|es (?:la )?correcta|est correcte?)
    |(?:选项)? ?(?:是正确|正确|が正解|が正しい|[가이] 정답))"""
)
REJECTED_BEFORE = phrases(
    rf"""(?:\b(?:not|never|neither|nor|cannot|than|unlike|instead of|except|without|avoid|doubt
        |anything but|mistake to|eliminat(?:es?|ing)|rul\w+ out|exclud\w+|reject\w*|discard\w*
        |nicht|pas|no es|não é|non è|не|nie|niet|inte
        |(?:wrong|incorrect)(?= answer| option| choice))|n't|不是|不选|排除)
    (?: (?:be|think|believe|choose|pick|select|say|go with|it's|it is|answers?|options?|choices?
        |is|are|on|in|at|see|match|need))*+(?![,:] ){_LEAD}"""
)
REJECTED_AFTER = phrases(
    rf"""{_CLOSERS}(?:(?: \([^()]{{1,60}}\))?
        (?: (?:{_IS}|are|was|were|seem|look|can be)(?: \w+ly| also| both| all)? (?:{_FAULT}|not\b)
        | (?:(?:does|do|is|are|would|could|ca|wo)(?:n't| not)|cannot|fails?)\b)
    |\? no\b|[.:] (?:this|that|it)(?: is|'s) (?:wrong|incorrect)(?! to| that)
    | ?[:-] ?(?:wrong|incorrect)| ?[✗✘❌]|(?:选项)? ?(?:不正确|错误|不对|是错|ではな))"""
)
ONLY_BEFORE = phrases(rf"(?:\A|, )only{_LEAD}")
LIKEWISE_BEFORE = phrases(rf"\b(?:so|as) (?:is|are|does|do){_LEAD}")
WEIGHED_BEFORE = phrases(
    rf"""\b(?:could be|might be|may be|maybe|perhaps|whether|if|between|consider\w*|check\w*
    |look\w* at|about|(?<!second )thought|initially|at first|e\.g\.|example|such as)
    (?: it(?: was| is|'s))?{_LEAD}"""
)
WEIGHED_AFTER = phrases(
    rf"""{_CLOSERS}(?:\?| (?:could|might|may)\b| at first
    | {_IS} (?:also )?(?:possible|plausible|tempting))"""
)
CONDITION_BEFORE = phrases(r"(?:\A|[,;] |but )(?:if(?! (?:i|forced|we)\b)|otherwise|had)\b")
CONDITION_AFTER = phrases(r"(?: [\w' ]{1,40}?)?,? (?:only )?if\b(?! (?:i|forced|we)\b)")
COUNTERFACTUAL_AFTER = phrases(r" (?:only|when|in (?:a|the) case|for a|with a)\b")
CLAUSE_END = phrases(
    rf"{_CLOSERS}(?: ?[.,;:!(-]|\Z| (?:because|since|as|it is|then|instead)\b|选项|です|입니다)"
)
# A verb makes an option the subject of a remark: "(A) is blocked", "Option A shows".
VERB_AFTER = phrases(rf"{_CLOSERS} (?-i:is|was|would|will|can|has|does|[a-z]{{2,}}[^s\W]s(?= ))\b")
# Before a bare letter, where a noun would make it a name: "door B".
OFFERED_BEFORE = phrases(
    r"(?:\A|[^\w\s] ?|\b(?:is|was|be|are|it's|with|for|action|step|suggests?|gives?) )[\"']?\Z"
)
ENGLISH = phrases(r"\b(?:the|is|are|of|and|in|on|at|it|this|that|has|with|from|near|but)\b")
LINE_START = phrases(r"""(?:\A|\n)(?:\d{1,2}[.)] )?[^\w\n]{0,4}(?:the |an? )?[\[<"']?\Z""")
LINE_END = phrases(r"""[\])>"'.!%:✓✔✅ ]{0,5}(?:です\.?|입니다\.?)?(?:\n|\Z)""")

# Anywhere in an entry of a list of options.
ENTRY_PRAISE = phrases(
    rf"""[✓✔✅☑]|(?:\A|[-:.,(|>\n] ?|\b(?:this|that|it|which)(?: \w+)?(?: is|'s| seems) )
    (?:{_PRAISE}|yes\b|(?:this |it )?(?:matches|fits)\b|正确)"""
)
ENTRY_FAULT = phrases(rf"[✗✘❌]|\b(?:{_FAULT}|no\b|not\b|cannot)|n't\b|错误|不")
OTHER_OPTIONS = phrases(r"\b(?:others?|remaining|the rest|why not|alternatives)\b")

# Anywhere in a sentence or a reply.
WITHDRAWAL = phrases(
    r"""\banswer(?: is|:) (?:none|unknown|n/a|neither)\b
    |\b(?:wait|actually)\W{1,3}(?:none of|neither|i (?:can't|cannot) (?:tell|determine|decide))"""
)
FLAT_REJECTION = phrases(r"\b(?:wrong|incorrect|(?:be|not|n't) (?:right|correct|the answer))")
ALTERNATIVE = phrases(r"\b(?:also|equally|just as|as well|too\W*\Z|alternatively|otherwise)|\Aor\b")
CONCLUSION = phrases(
    r"""\b(?:so|thus|therefore|hence|overall|consequently|in (?:conclusion|summary|short)
    |based on|given|(?:a|in) total)\b|所以|因此|综上"""
)
UNSETTLED = phrases(
    r"""\b(?:let me|let's|i (?:can )?see|(?:i|we) need|first,|to (?:determine|decide|answer)
    |looking at the options|if|whether|either|might|may|could|not|no|never)\b|n't\b|\?"""
)

"""The words with which a reply gives an answer, only supposes one, or takes one back.

In these patterns `§` stands for the candidate that is being judged, and `¤` for any other.
"""

import re


def phrases(pattern: str) -> re.Pattern[str]:
    """Compile a pattern that ignores case. Its spaces count, but not its breaks and indents."""
    return re.compile(re.sub(r"\n *", "", pattern), re.IGNORECASE)


# What may stand between a phrase and its candidate, and what may follow a whole answer.
FILL = r"""(?:[\s:,"'<=>→✅👉-]|\.\.\.|\b(?:the|an?|to|most|likely|probably|clearly|definitely|thus
    |therefore|actually|indeed|still|simply|obviously|then|just|be|option|exactly|approximately
    |about|la|el|le|die|l|это)\b){0,12}"""
END = r"""(?= ?(?:[.,;:!()<>\n✓✅-]|\Z)|です|입니다
    | (?:because|since|as|then|instead|here|based|given|which|in total|total|overall)\b)"""
ENDS_CLAUSE = phrases(END)
IS = r"""(?:is|are|remains|(?:would|should|must|will|(?:has|going|seems?|appears?) to)(?: \w+)? be
    |seems|appears|looks)"""
_MOST = r"most (?!danger|risk|un|tempt)\w+"
_BEST = rf"(?:correct|right|best|final|closest|{_MOST}|appropriate|(?:best|closest)[ -]\w+)"
SOUND = r"""(?:next|first|best|correct|right|logical|optimal|safest|appropriate|likely|matching
    |ideal|needed|required|recommended|obvious|natural|sensible|safe|good|only|my|final)"""
_CHOICE = r"(?:answer|option|choice|letter|response|selection|pick|solution|guess|vote)"

ANSWER_CUE = phrases(
    rf"""(?<![^\W\d_])(?:answers?|ans|respuesta|resposta|r[ée]ponse|antwort|risposta|antwoord
            |odpowiedź|ответ|cevap|jawaban(?:nya)?|đáp án|الإجابة|उत्तर|svaret)
        (?:,? (?:finale?|corre[ct]+[ae]?|đúng|letter|choice|option|here|then|therefore),?){{0,2}}
        (?:,? (?:to|for|based on|from|among|that)(?: [^ .:\n]{{1,30}}+){{1,14}}?| \([^()]+\))?
        (?: (?:{IS}|was|es|é|è|est|ist|är|lautet|adalah|là|هي|to)\b|'s|["']? ?[:=\n>\]→-])
    |\bfinal answer\b|(?:^|\n)answer\b|\b(?:cevap|उत्तर)|คำตอบ(?:คือ|:)
    |(?:答案|正解|回答|答え|答|정답|답변?)(?:应该|应当|应|應該|就)?
        (?: ?[是为為选選は은]|\]? ?:|\])"""
)
STATED_BEFORE = phrases(
    rf"""(?:{ANSWER_CUE.pattern}|<(?:conclusion|final|output|choice|option|result)>
    |\b(?:(?:{_BEST}|my|selected|chosen) ){{1,2}}{_CHOICE}
        (?: (?:here|from|among|based on|given|for|to|in)\b[^.:\n]{{0,80}}?)?(?: {IS}| ?[:\n])
    |(?:^|\n)(?:choice|option|letter|selection|selected|prediction|decision|conclusion|verdict
        |output|response|result|solution|final) ?:
    |\b(?:i|we)(?:'d|'ll|'m| am| would| will| must| should)?(?: \w+ to| \w+ly| still)?
        [ ](?:choos\w+|pick(?:ing)?|select(?:ing)?|say|guess|answer|vote(?: for)?|recommend
        |opt for|prefer|meant?|(?:go|going|stick|sticking|stay) (?:with|for)
        |lean(?:ing)?(?: towards?)?|(?:settle|land|decide) on)
    |\b(?:chang|switch)\w+ (?:it |that |my answer )?to|\bmake that|\b(?:correction|edit):
    |\b(?:opci[óo]n|opção|option|alternativa) corre[ct]+[ae] (?:es|est|é)|правильный вариант
    |(?:正确|最佳|正しい)的?(?:选项|选择|選択肢)[是为は:]|(?<!不)[选選][择擇]?
    |\b(?:je choisis|ich wähle|elijo|выбираю)){FILL}§"""
)
STATED_AFTER = phrases(
    rf"""\)?(?: \([^()]+\))?,? {IS} (?:\w+ly |therefore |thus |indeed )?
    (?:the (?:{_BEST} ){{0,2}}answer|the (?:{_BEST} ){{1,2}}{_CHOICE}|my (?:final )?{_CHOICE})"""
)
_PRAISE = rf"""(?:\w+ly |also |indeed |therefore |thus )?(?:the |a )?
    (?:correct|right(?= ?[.,;!\n]|\Z| (?:because|{_CHOICE}|one|action|move|step|call))
    |best|better|accurate|closest|safest|{_MOST}|more (?:likely|plausible|suitable|appropriate)
    |only \w+|what (?:i|we|it)\b|next(?= ?[.,;!\n]|\Z)|way (?:to go|forward)|(?:one|option) to
    |one(?=[.!])|(?:good|perfect) (?:match|fit|choice)
    |(?!only|my|first)(?:{SOUND} ){{1,2}}(?:action|move|step|{_CHOICE})
    |one (?:that|which) (?!would)(?=.*\bso\b)
    |answer|winner|true(?! (?:only|of|for)))"""
PRAISE = phrases(
    rf"""§\)?(?:, [^,]{{1,60}},| \([^()]+\))? (?:{IS} {_PRAISE}|it is\b
        |(?:best|correctly|accurately) \w+s\b|\w+s [^,.§¤]* best\.
        |\w+s (?:(?:clos|near)est|(?:right|exactly|squarely) on)\b
        |(?:fits|matches|stands|wins|works|achieves|accomplishes|satisfies)\b(?! the wrong| no)
        |(?:remains|is left)\.|is it\.|[^¤]*\bthat(?:'s| is) my {_CHOICE}
        |should be (?:selected|chosen)|makes (?:the most |more )?sense|ist richtig|es correcta)
    |(?:^|[,:] |\b(?:so|let's|let me) )(?:go(?:ing)? with|settl\w+ on|stick\w* with){FILL}§{END}
    |\bmak(?:es|ing) § {_PRAISE}|§ ?(?:是正确|正确|が正解|[가이] 정답)
    |\bthe (?!right |closest |final ){_BEST}(?: [^.:\n]{{1,80}}?)? {IS}{FILL}§{END}"""
)
# An option's text may be just a word of the prose, so these hold only for a label.
LABEL_PRAISE = phrases(
    rf"""(?:\b(?:it's|it is|c'est|es|leav(?:es|ing)(?: only| us with)?|i (?:think|believe|chose)
        |(?:should|must|has to|will|would) be|not ¤,? but|probably|likely|definitely
        |(?:correspond\w*|points?|vote goes|(?:clos|near)est) to|match(?:es|ing)?|suggests|which is
        |that's|that is|i\.e\.
        |take|use|do|makes it|confident (?:in|about|with)|action ?=
        |(?:{_BEST}|only) [^.:\n]{{0,80}}?{IS})|->|→|=>|而是)
        {FILL}§(?:{END}| best)
    |(?:^|[,:] |\b(?:so|let's) )(?:choose|select|pick){FILL}§{END}
    |\b(?:should|must|needs? to|is to|recommend|suggest)(?: \w+){{1,6}} \(?§{END}
    |(?:^|[,;] |\b(?:so|but) )only (?:\w+ )?§ |[✓✔✅☑] ?§
    |(?:[:;]|,(?= §(?:[.!]| then))|\.\.\.| -|所以|因此
        |\b(?:so|thus|therefore|hence|actually|ultimately|yes|wait),?)
        [ ]?§(?:(?:,? then)?[^\w¤]*\Z|,? (?:since|because)\b)"""
)
# On a label that opens a sentence, and all that is said before the next label.
ENTRY_PRAISE = phrases(
    rf"""^§(?:(?!\b(?:not?|wrong|incorrect|but|if)\b|n't|\n\n)[^§])*?
    (?:(?<!\n)[✓✔✅☑]|(?:[-:.,(|>] ?|(?<=§) |\b(?:this|that|it|which)(?: is|'s| seems) )
        (?:{_PRAISE}\b|yes\b|正确)(?! (?:answer|option|choice) (?:is|would|must|should)))
    (?![^.\n]*\b(?:but|if|only)\b)"""
)
ALONE = phrases(r"^(?:\d\. )?[^\w¤]*(?:the |an? |to the )?§(?:[^\w¤]|then|です|입니다)*\Z")
# In "B, opening the drawer, is of no use" the comma ends no clause.
APPOSITION = phrases(
    r", (?!(?:because|since|as|if|so|it|the)\b)[^,.]+, (?:is|was|has|would|does|will|\w+n't)\b"
)
CONCLUSION = phrases(
    r"""\b(?:so|thus|therefore|hence|overall|consequently|ultimately|total|altogether
    |final(?:ly)?(?! frame| image| position| state)|after (?:\w+ing|careful|all)
    |in (?:conclusion|summary|short|all|the end)|based on|given th\w+|considering
    |leav(?:es|ing))\b|所以|因此"""
)

# A candidate that is asked about, or given as someone else's, an earlier or a wrong answer.
DISOWNED = phrases(
    rf"""§[^.,;]*\?|§[^.]* (?:at first|initially)\b
    |\b(?:whether|(?:might|may|could|would) (?:think|argue)|(?:might|may) say|at first|initially
        |(?<!second )thought(?![":])|(?:not|\w+n't) (?:sure|think|believe|say)|example|format
        |the form|e\.g\.)\b
        (?:(?!\b(?:but|however|so)\b)[^;§]){{0,45}}§
    |\b(?:previous|last|prior|earlier|initial|original|wrong|incorrect|worst|tempting|another|one
        |le(?:ast|ss)|(?:second|next)[ -]best|first(?= answer| guess| choice| instinct))
        [ ](?:\w+ )?(?:{_CHOICE}|action|move|step|instinct|one|possibility)s?
        (?: \w+)??(?: {IS}| was| were|:){FILL}§
    |\b(?:runner-up|alternative|distractor|eliminated|rejected)s?(?: {IS}|:){FILL}§"""
)
REJECTION = phrases(
    rf"""§(?: \([^()]+\))?(?:(?: {IS}| was| were|[:-]| -|[.:] (?:this|that|it)(?: is|'s))
        (?: \w+ly| also| both| all)? (?:wrong|incorrect(?! to)|out\b(?! of)|ruled out|a mistake
        |not (?:right|correct|it|the))\b(?! to)| can(?:'t|not) be| fails| ?[✗✘❌])
    |(?:\bnot|n't)(?: be)? §"""
)
NEGATION = phrases(
    r"""(?<!that does )(?<!that is )\b(?:not|no|never|neither|nor|cannot|than|unlike|instead of
        |except|without|avoid\w*|doubt|anything but|mistake|wrong|rul\w+ out|nicht|pas|не)\b
    |(?<!that does)n't|不"""
)
CONDITION = phrases(
    r"""(?:\b(?:if(?! (?:i|we) (?:had|have|must)| forced)|unless|otherwise|suppos\w+|assum\w+)
        |(?:^|[,;:(] ?|but )(?:had|were|should the|without|in (?:that|which) case)
        |^\W*(?:with|in|on|for) (?:an?|no|another)(?= .*(?:would|'d)))\b[^;§]*§
    |§(?:(?!because|since)[^.,;(]){0,40},? (?:if(?! i | forced)|unless|only (?:when|at|for|in|with)
        |had (?:the|it)|were (?:the|it))\b"""
)
CIRCUMSTANCE = phrases(
    r"""^\W*(?:with|for|once|when|before|ignoring|seen|under
    |(?:in|on|from) (?:an?|another|the other|the opposite|the \w+'s))\b[^,§]*,"""
)
WOULD = phrases(r"(?:\bwould|'d)\b[^,;§]*§|§ would\b")
ALTERNATIVE = phrases(
    rf"""§ (?:{IS} (?:equally|just as|also (?:correct|right|valid))|if\b|(?:works|fits) too)
    |\b(?:(?:may|might|could)(?: also| well)? be|otherwise|alternatively|(?:so|as) (?:is|does)
        |(?:and|but) (?:maybe|possibly|perhaps)(?: also)?
        |if\b[^;§]*,(?: it's| it is| then)?){FILL}§{END}"""
)
# Where a sentence holds one of these, what it says in passing is not the answer.
UNSETTLED = phrases(
    rf"""\b(?:let me|let's|to (?:determine|decide|answer)|either|might|may|could|maybe|perhaps
        |can be
        |already|earlier|previously|so far|at least|at most|another|more|also|tried|goal is
        |task is|question|trap|distractor|problem|risk\w*|danger\w*|bad|poor|useless|pointless
        |worst|least|f[au]rthest from|mistake|error)\b
    |§[^,;]* (?:and|or|plus|then|while) [^,;]*(?:¤|\d|\b(?:one|two|some|several|few|others?)\b)
    |\b(?:and|or|so is) §|¤[^,;]* (?:and|while) (?:(?!total|found)[^,;])*§|^is §
    |\b(?!(?:the|{SOUND})\b)\w+ (?:action|move|step|option|choice|one) is\b"""
)
# A count of one part of the picture is no total.
PART = r"""(?<!to )(?<!by )\b(?:left|right|top|bottom|upper|lower|middle|cent(?:er|re)|row|column
    |half
    |corner|quadrant|side|near|outer|inner|above|below|largest|smallest|example)\b
    (?! to | by | panel| of the divider|-hand panel)"""
COUNT = rf"""(?:(?:^|\b(?:so|thus|therefore)\b)(?:(?!{PART})[^§])*
        (?:\b(?:there {IS}(?: only)?|(?:i|we|and)(?: can| \w+ly)?
                [ ](?:count\w*|find|found|g[eo]t|have|see|make out|arrive at|end up with)
            |(?:identif|spot|detect|observ)\w+|altogether|in all
            |that makes|count(?: {IS}|:| comes to)|number of [^.:]{{1,80}}?(?: {IS}|:| =)
            |giv(?:es|ing)
            |leav(?:es|ing)|consists of|contains|encloses?
            |(?:divid\w+|splits?|falls?)(?: the \w+| it)? into|forms?)|[\d)¤] ?=)
    |\btotal(?: \w+){{0,5}}?(?: of|s| {IS}|:| =| to))
    {FILL}(?<! a )(?<! an )(?<! the )§
    (?![^,;:(]*{PART}|, plus\b| (?:that|which) (?!appear|occur|differ|match|are|have no))
    |§ (?:in total|in all|total|altogether)"""

CORRECTION = phrases(
    r"""\b(?:wait|actually|sorry|oops|correction|scratch that|mistake|i was wrong|i meant?|hmm+
    |on (?:second thoughts?|reflection|a second look|closer)|looking (?:again|more closely)|revised
    |re-?(?:consider|examin|count|check)\w*|misread|(?:chang|switch)\w+ (?:my|to)|hold on|no[,:]
    |make that|in fact|edit:|update:)(?!\w)|等等|不对|更正"""
)
# A doubt about an answer, and what lays it to rest.
DOUBT = phrases(r"(?:[.!?\n] ?|hmm+,? |but |oh,? )wait\b|hold on|on second thought|actually,? ¤")
REASSURANCE = phrases(r"\b(?:yes|confirm\w*|correct|still|holds|that's right)\b|\? no\b")
UNFINISHED = phrases(r"\b(?:let me(?! know)|let's|i (?:still )?need|i'll|i will|next,|not yet)")
TURN = phrases(r"\b(?:but|however)\b|\b(?:al)?though\b(?=[^.]*¤|\.)")
REFUSAL = phrases(
    r"""\b(?:(?:cannot|can't|can not|unable to|not able to|impossible to|not possible to|hard to)
        (?: \w+ly| be)? (?:determin|tell|answer|decide|say|choose|see|view|identif|know|count)
    |none of (?:the|these|them)\b(?! other| rest| remaining)|not? (?:enough|sufficient) information
    |(?:not|n't) (?:sure|certain|know)|unclear|no (?:image|idea)|not (?:among|listed|one of))"""
)
RETRACTION = phrases(
    rf"""(?<!¤\? )\b(?:wait|no|actually|sorry|hmm|but)\W{{1,4}}(?:that|this)(?:'s| is| was| seems)?
        [ ](?:wrong|incorrect|(?:not|isn't|can't be|cannot be|doesn't \w+) (?:right|correct))
    |\b(?:scratch that|i take (?:that|it) back|i (?:retract|withdraw|misread|miscounted|missed)
        |i was wrong|(?:my|i made a) mistake|(?:wait|actually|hmm)\W{{1,3}}no\b[,.:]|no\W+wait\b
        |answer(?: is|:) (?:none|unknown|n/a|neither)\b
        |(?:wait|actually)\W+(?:i )?{REFUSAL.pattern})"""
)

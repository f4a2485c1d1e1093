"""What a question asks the calculator for: the tool, and the result that should lead."""

import re
from collections.abc import Collection
from dataclasses import dataclass

from glossary_rag.calculator.mentions import Scan
from glossary_rag.calculator.spelling import UNIT_WORDS

# Groups of slots.
MODEL_SIZE = "parameters model size example"
NAMED_MODEL = "parameters model example"
WORLD = "gpus nodes"

# Words, as they stand after `normalize`.
TIME = r"how (?:long|fast|quick\w*|slow)|\b(?:time|seconds?|secs?|ms|milliseconds|minutes|duration|faster|slower)\b"
MOVING = (
    r"traffic|comms?\b|communicat|\bsend|\bsent\b|transfer|transmit|\bmov(?:e|es|ed|ing)\b|\bwire\b|\bpush|\bship"
    r"|volume|exchang|\bsync|(?:\bper|each|every|\ba) (?:\w+ )?(?:step|iteration)|bandwidth|\bcross"
    r"|\bcarr(?:y|ies)|network"
)
HOLDING = (
    r"(?:memory|hbm)(?! bandwidth)|will (?:it|they) load|\bmem\b|vram|\bram\b|\bfits?\b|\bhold|\bheld\b|\bstates?\b"
    r"|footprint|\boom\b|\bstore[sd]?\b"
    r"|\bkeeps?\b(?! \w+ gathered)|\benough\b|\bsqueeze|\bon each\b|\bleaves how|\boccup|\bresident|\bsits? on"
    r"|\badam\b|optimizer(?! step)|\b(?:can't|cannot|can|unable to) (?:\w+ ){0,2}train\b(?!.*(?:long|days|hours))"
)
_GLUE = r"(?:per|each|does|do|is|are|will|would|can|an?|the|between|across|on|in|for|to|memory|time|data)\b"
HOW_MANY = rf"(?:how (?:many|much)|number of|fewest|minimum|\bmin\b|smallest|least)(?: (?!{_GLUE})\S+){{0,3}}? "
CARDS = (
    rf"{HOW_MANY}(?:gpus?|cards?|[a-z]{{1,2}}\d{{3}}x?s?)\b(?! (?:memory|ram|vram|mem|per|hours))"
    r"|(?:gpus|cards) (?:needed|required)|card count|how many (?:does it|do (?:i|we)|would|will|of (?:them|those))"
)
NODES = rf"{HOW_MANY}nodes?\b|nodes (?:needed|required)|node count|[,.:] nodes ?=? ?\?"
CHANCE = r"chance|probab|\bodds\b|likel|\brisk\b"
BYTES = r"how (?:big|large|heavy|much)|\b(?:[kmgt]i?b|bytes|size|space|weighs?)\b"
NEEDED_SPEED = r"bandwidth|speed|how fast|gb/s|bit/s|throughput|what link"
WANTS_SPEED = (
    r"(?:what|how much) (?:\w+ ){0,2}(?:bandwidth|speed)|how fast (?:does|must|would|should) .*(?:link|network).* be\b"
    r"|how many \w+/s\b.*\b(?:need|requir|must)"
)

# These ask for something that no formula gives, whatever figures come with them.
FOREIGN = re.compile(
    r"\$|\b(?:price\w*|dollars?|usd|euros?|watts?|kw|learning rate|command|flag|variable|install\w*|configure"
    r"|accura\w+|invented|released?|analog\w+|metaphor|who)\b|how (?:do|can|should) (?:i|you|we) (?:set|enable|launch)"
    r"|how many (?:layers|heads|epochs|people|engineers|cores)|cost to (?:train|rent|buy|run)"
)
EXPLAINING = re.compile(
    r"\bwhy\b|\bhow come\b|\bmean(?:s|t|ing)?\b(?! time)|\bdefin|\bstands? for|\bassum(?:e|ption)s?\W*$"
    r"|\bwhat (?:\w+ ){1,3}assume\b|\bfloor\b.*\b(?:estimate|called)|\brealistic"
    r"|\b(?:in practice|actually|really) (?:see|get)"
)
EXAMPLE = re.compile(
    r"\b(?:(?:the|our|class|that|running|worked)(?: \w+)?(?:'s)? (?:example|default model)|defaults"
    r"|(?:class|course|session|lecture|usual|standard|reference)(?:'s)? model)\b"
)
ASKING = re.compile(
    r"\b(?:how|what|whats|which|where|calculate|compute the|give|tell|convert|compare|need to know|work out|estimate"
    r"|asks?|wants?)\b"
)


@dataclass(frozen=True)
class Cue:
    """Words that ask for `tool`. `needs` lists groups of slots, and the question must state one of each."""

    tool: str
    words: str
    needs: tuple[str, ...]


SLOW = r"slow|\blate\b|\blag|\bdrag|on time|p9\d|stall|\bmiss|hiccup|behind"
HOW_OFTEN = rf"{CHANCE}|how often|percent|fraction|share"
COUNTS_PARAMETERS = rf"{HOW_MANY}(?:param|weights)(?!.*\bfit)|param\w* count|how big a model is"
LARGEST_MODEL = r"(?:largest|biggest|max\w*|how (?:big|large) (?:of )?a) (?:\S+ ){0,2}(?:model|param)|many param.*fit"
IN_P = r"multiples? of (?:the \w+ )?p\b|(?:in|many|(?:terms|units) of) p'?s?\b|\bp[ -]cost"
SENDING = r"traffic|comms?\b|communicat|\bsend|\bsent\b|transfer|transmit|\bwire\b|how long|seconds"
PER_TOKEN = r"(?:ms|time|seconds|latency) per token"
DECODING = rf"tok(?:en)?s?(?: per | a |/)s|\btps\b|\bdecod|generation speed|how fast.*(?:generate|tokens)|{PER_TOKEN}"
TRAINING_TIME = (
    r"(?:how long|days|weeks|months|hours|time) (?:(?!step|all-|sync|comm)\S+ ){0,6}(?:pre-?)?train(?:ing)?\b(?! step)"
    r"|training time|gpu[ -]hours"
)
NUMBERING = (
    r"ranks (?:go|run|range|numbered|are numbered|start)|rank (?:range|numbers)|range of (?:the )?ranks"
    r"|(?:highest|last|max\w*|largest|top|final|biggest) (?:\w+ )?rank"
)
DATA_DEGREE = r"parallel (?:degree|size)|\bdp\b"
LAYOUT = (
    rf"world size|{NODES}|{HOW_MANY}(?:gpus|cards|ranks|process|hops)|total (?:gpus|ranks)|gpus (?:in )?total"
    rf"|per node\?|{DATA_DEGREE}"
)
BEST_INTERVAL = (
    r"how (?:often|frequent)|young|daly|(?<!over )interval\?"
    r"|(?:best|optim\w+|ideal|right|what|which) (?:\S+ ){0,2}(?:interval|gap|spacing|cadence|frequency|period)"
)
FAILING = r"mtbf|mttf|\bfail|crash|\bdies?\b|interrupt|\bbreaks?\b|surviv"
SAVING = r"checkpoint|ckpt|\byoung|\bdaly|\bsav(?:e|es|ing)\b.*\bevery|how often.*\bsave"
CHECKPOINT_FINDS = {
    "interval": BEST_INTERVAL,
    "overhead": r"overhead|percent|fraction|share|what %",
    "bandwidth": r"(?:what|how much) (?:\w+ ){0,2}(?:bandwidth|speed|throughput)",
    "time": r"how long|seconds|minutes|\btime\b",
    "size": BYTES,
}
ANY_WORDS = ""

# The narrowest first.
CUES = [
    Cue("model_size", COUNTS_PARAMETERS, ("size",)),
    Cue("stragglers", rf"straggl|(?:{HOW_OFTEN}).*(?:{SLOW})|(?:{SLOW}).*(?:{HOW_OFTEN})", (WORLD,)),
    Cue("checkpoint", SAVING, ("parameters model size time",)),
    # "The example" may be a story in the documents, so it is the default model only where a result is asked for.
    Cue("checkpoint", rf"^(?=.*(?:{SAVING})).*(?:{'|'.join(CHECKPOINT_FINDS.values())})", ("example",)),
    Cue("failures", rf"(?:{CHANCE}).*(?:{FAILING})", ("time",)),
    Cue("failures", FAILING, ("time", f"{WORLD} failures time_pair")),
    Cue("pipeline", r"bubble|\bidle\b", ("stages micro_batches",)),
    Cue("pipeline", r"pipeline|stage boundar|between (?:\w+ )?stages", ("hidden_size model", "tokens")),
    Cue("tensor_parallel", rf"{MOVING}|{BYTES}", ("tensor_degree", "hidden_size model tokens")),
    Cue("decode", DECODING, (MODEL_SIZE,)),
    Cue("kv_cache", r"\bkv\b|\bcache", ("model layers tokens kv_heads",)),
    Cue("training_time", ANY_WORDS, ("training_tokens", NAMED_MODEL)),
    Cue("training_time", TRAINING_TIME, ("parameters model",)),
    Cue("traffic", r"how long|seconds|\btime\b", ("rank", "parameters model size multiple")),
    Cue("cluster", NUMBERING, (WORLD,)),
    Cue("ranks", ANY_WORDS, ("rank",)),
    Cue("ranks", r"rank", ("node",)),
    Cue("memory", rf"{CARDS}|{NODES}", (MODEL_SIZE,)),
    Cue("memory", LARGEST_MODEL, (f"size gpu {WORLD}",)),
    Cue("traffic", SENDING, (f"{MODEL_SIZE} multiple scheme_in_p",)),
    Cue("memory", HOLDING, (f"{NAMED_MODEL} held_size",)),
    Cue("traffic", rf"{MOVING}|{TIME}", (f"{NAMED_MODEL} multiple moved_size",)),
    Cue("traffic", IN_P, ("scheme",)),
    Cue("traffic", ANY_WORDS, ("multiple collective", f"{MODEL_SIZE} link rate")),
    Cue("traffic", BYTES, ("multiple collective",)),
    Cue("traffic", r"inter-? ?node|intra|between nodes|across nodes|inside", ("scheme", MODEL_SIZE)),
    Cue("memory", r"\b(?:in|into|on|onto)\b", ("card", "parameters model")),
    Cue("traffic", rf"{TIME}|how many [gm]b", ("scheme",)),
    Cue("traffic", r"^(?:compare )?\S+ (?:vs\.?|versus|and|with) \S+$", ("scheme_pair",)),
    Cue("penalty", r"slower|faster|penalty|ratio|slowdown|times", ("rate_pair gpu_and_link",)),
    Cue("cluster", r"(?:total|combined|aggregate|altogether|much).*(?:memory|vram|hbm)", (WORLD, "size gpu nodes")),
    Cue("cluster", LAYOUT, (f"{WORLD} data_degree",)),
    Cue("model_size", rf"{BYTES}|\bbe\b", ("size", "precision_pair")),
    Cue(
        "model_size",
        rf"\bp\b|{BYTES}(?!/s)|\bcopy\b|weights|\b(?:comes?|amounts?|adds? up) to\b",
        (NAMED_MODEL, "size_alone"),
    ),
]
# The first that matches leads. With none, the tool's own first result does.
FINDS = {
    "model_size": {"parameters": COUNTS_PARAMETERS},
    "traffic": {
        "multiple": IN_P,
        "cluster bytes": r"(?:total|summed|combined|aggregate)\b.*\b(?:all|whole|entire) (?:\S+ ){0,2}(?:gpus|cluster)",
        "time": TIME,
        "bytes": BYTES,
    },
    "cluster": {
        "crossings": r"\bhops\b|\bcross",
        "memory": r"memory|vram|hbm",
        "data degree": DATA_DEGREE,
        "GPUs per node": r"many (?:gpus|cards) (?:\w+ ){0,3}(?:per|each) node|gpus per node\?",
        "nodes": NODES,
        "world size": r"world size(?! (?:is |of )?\d)",
        "highest rank": r"rank",
    },
    "memory": {
        "largest model": LARGEST_MODEL,
        "nodes": NODES,
        "cards": CARDS,
        "fits": r"\bfits?\b|(?:will|would)\b.*\b(?:hold|go|load)|\benough\b|\boom\b|\bcan (?:i|we|you)\b(?! tell)",
    },
    "kv_cache": {
        "sequences": rf"{HOW_MANY}(?:sequences|requests|users|conversations)|(?:max\w*|largest|biggest) batch",
        "tokens": r"how many tokens|(?:max\w*|longest|how long a) (?:context|sequence)",
        "with weights": r"weights (?:\+|plus|and)|(?:plus|with|including|and) (?:the |its )?weights|\bfit",
    },
    "decode": {"time": PER_TOKEN},
    "pipeline": {"bubble": r"bubble|\bidle\b", "bytes": ANY_WORDS},
    "training_time": {
        "GPU-hours": r"gpu[ -]hours",
        "GPUs": CARDS,
        "time": r"how long|days|weeks|hours|\btime\b",
        "flops": r"flop|compute",
    },
    "stragglers": {"none slow": rf"(?:{HOW_OFTEN}).*\b(?:no |none|nobody|without|clean|all .*(?:on time|fast))"},
    "failures": {"chance": CHANCE, "count": rf"{HOW_MANY}(?:fail|crash|interrupt|times|restart)"},
    "checkpoint": CHECKPOINT_FINDS,
}


def focus_of(scan: Scan) -> tuple[int, int]:
    """Where the sentences that ask begin and end. What comes before them is context."""
    sentences = list(re.finditer(r"\S.*?(?:[.?!](?= |$)(?<!\bvs\.)|$)", scan.text))
    asking = [sentence for sentence in sentences if "?" in sentence[0]]
    asking = asking or [sentence for sentence in sentences if ASKING.search(sentence[0])] or sentences
    return (asking[0].start(), len(scan.text)) if asking else (0, 0)


def asked_tools(text: str, slots: Collection[str]) -> list[str]:
    possible = (cue for cue in CUES if all(set(group.split()) & set(slots) for group in cue.needs))
    return [cue.tool for cue in possible if re.search(cue.words, text)]


def asked_result(tool: str, text: str) -> str | None:
    return next((find for find, words in FINDS.get(tool, {}).items() if re.search(words, text)), None)


def asked_unit(rest: str) -> str | None:
    """The unit in "how many GiB" or "in ms". `rest` has the stated figures masked."""
    words = "|".join(sorted((word for word in UNIT_WORDS if len(word) > 1 and word != "us"), key=len, reverse=True))
    found = re.findall(
        r"\b(?:in|to|into|as|many|much|of) (?:(?:ordinary|plain|decimal|binary|proper|real|regular|normal"
        rf"|actual) )*({words})(?![\w/])",
        rest,
    )
    found = found or re.findall(rf"(?<![\w-])(?<!per )({words})\W*(?:pl[sz]|please)?\W*$", rest)
    return UNIT_WORDS[found[-1]] if found else None

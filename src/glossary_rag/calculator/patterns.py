"""The patterns for figures and names, over text that `normalize` has spelled."""

from glossary_rag.calculator.spelling import RATE_UNITS, SIZE_UNITS, TIME_UNITS

_START = r"(?<![\w.$])(?<!\w-)"
NUMBER = rf"(?:{_START}-|{_START}|(?<=\dx))(?:\d+(?:\.\d+)?|\.\d+)(?:e[+-]?\d+)?(?:k\b)?"
RANK = r"\b(?:global |process )?(?:ranks?|gpus?|process(?:es)?|workers?)(?: number| no\.?| id| index)? ?[=\x23]? ?"
INDEX = r"(?<![\d.])-?\d+(?:\.\d+)?\b(?! ?(?:@|gpus|cards|nodes|per\b|each\b|ranks\b))"
JOINED = r"(?: ?[,/&-] ?| (?:and|to|vs\.?|versus|with|or|from|talks? to|talking to|sends? to) |, and | )"

# What these signs and capitals stand for below. "@" matches text that an earlier pattern has claimed.
SHORTHAND = {
    "#": rf"({NUMBER}(?: (?:million|billion|trillion))?)(?!\.?\d)",
    "≈": r"(?: ?[=:] ?| (?:(?:is|of|was|at|to|be|set to|equals?|only|just|about) )*)",
    "~": "[ -]?",
    "GPUS": r"(?:gpus?|cards?|ranks|workers?|process(?:es)?)\b",
    "NODES": r"nodes?\b",
    "EACH": r"(?:per|in each|on each|in every|each|to a|in a|a|/|for each|for|in 1|in the|inside each)",
    "HAS": (
        r"(?:(?:only|each|all|that|which|now) )?"
        r"(?:with|of|has|have|having|had|holds?|holding|held|carr(?:y|ie[sd])|(?:contain|host|pack)(?:s|ed|ing)?"
        r"|hous(?:e[sd]?|ing)|got|(?:comes?|came) with|gets?|takes?|fits?)"
        r"(?: only| just)?"
    ),
    "SKIP": r"(?:[ @]+|-)",
}
_NOT_AN_ADJECTIVE = "rank|and|on|in|to|which|what|is|the|same|when|if|but|with|because|since|while|as|so"

# Each slot's patterns, in the order that the slots claim the text.
FIGURES = {
    "bytes_per_parameter": [r"# bytes?(?: (?:per|a|for each|for every) |/)param\w*", r"bytes (?:per |/)param\w*≈#"],
    "bytes_per_weight": [
        r"# bytes?(?: (?:per|a) |/)(?:weight|value|element|number)",
        r"# bytes? (?:each|apiece|weights)",
        r"(?:each|every)(?: 1| param\w*| weight)? (?:is|takes|uses|needs|has|(?:is )?stored (?:in|as)) # bytes?\b",
    ],
    "flops_per_token": [r"# ?flops? per param\w*(?: per token)?"],
    "training_tokens": [rf"({NUMBER} (?:billion|trillion)|\d[\d.]*e\+?\d+)~(?:training |of )?tok(?:en)?s?\b"],
    "parameters": [
        r"#~(?:param\w*|weights)\b",
        rf"({NUMBER} (?:billion|trillion))\b(?! (?:dollar|user|row|byte|ye))",
        rf"({NUMBER} million)\b(?! (?:tok|dollar|user|row|byte|hour|gpu|step|sample|image|doc|people))",
        rf"({NUMBER}e\+?\d+)\b(?! ?(?:[kmgt]i?b|byte|gpu|node|hour|flop|s\b))",
        r"param(?:eter)?s?(?: count)?(?: ?[=:] ?| is )#",
    ],
    "multiple": [
        r"# ?(?:[x*] ?|times |lots of |multiples of )?p\b",
        r"# (?:\w+ ){0,2}?cop(?:y|ies)\b",
        r"# times (?:the|its) (?:param|weight|model)\w*",
    ],
    "size": [rf"#~({'|'.join(SIZE_UNITS)})\b(?!/s)"],
    "rate": [rf"#~({'|'.join(RATE_UNITS)})"],
    "flops": [r"# ?(?:[a-z@]+ ){0,2}?(t|p|tera|peta) ?flop(?:s|/s)?"],
    "time": [rf"#~({'|'.join(TIME_UNITS)})\b"],
    "share": [r"#%"],
    "mfu": [r"mfu≈#", r"# mfu"],
    "kv_heads": [r"#~kv heads", r"kv heads≈#"],
    "heads": [r"#~(?:attention |query )?heads\b"],
    "head_size": [
        r"(?:head[ _]?(?:size|dim\w*)|d_head)≈#",
        r"(?<=@ )(?:each )?of (?:size|dim\w*)≈#",  # 40 heads of size 128
        r"#~(?:head ?)?dim\w*",
    ],
    "hidden_size": [r"(?:hidden(?:[ _]?(?:size|dim\w*))?|d_model|\bh)≈#", r"# hidden"],
    "layers": [r"#~(?:transformer )?layers?\b", r"layers(?: ?[=:] ?| )#(?=[,.;?]|$| [a-z]+ \d)"],
    "tensor_degree": [
        r"(?:\btp|tensor(?:[ -]parallel\w*)?)(?: degree| size)?(?:≈| (?:over|across) )#(?: gpus)?",
        r"\btp-?(\d+)",
        r"#-way (?:tp|tensor)",
        r"(?:over|across) # GPUS(?= (?:with|using|by|via|in|under) (?:tp\b|tensor))",
    ],
    "data_degree": [r"(?:\bdp|data[ -]parallel\w* (?:degree|size))≈#", r"\bdp-?(\d+)", r"#-way (?:dp|data)"],
    "stages": [
        r"#~(?:pipeline |pp )?stages?\b(?! boundar)",
        r"(?:\bpp|pipeline(?:[ -]parallel\w*)?)(?: degree| size| depth)?≈#(?! micro)",
        r"\bpp-?(\d+)",
        r"#-way (?:pp|pipeline)",
    ],
    "batch": [
        r"(?:micro)?batch(?:[ _-]?size)?≈#",
        r"\b(?:bs ?=?|b ?=) ?#",
        r"# (?:concurrent |parallel |simultaneous |such )?(?:sequences?|requests?|users?|conversations?|chats?)\b",
    ],
    "micro_batches": [
        r"#~(?:accumulated |gradient )?(?:microbatch(?:es)?|micro~steps|(?:grad\w* )?accum\w*)",
        r"(?:accum\w*(?: steps)?|microbatches)≈#",
    ],
    "tokens": [
        r"#~(?:tok(?:en)?s?|context|ctx|seq\w*)\b",
        r"(?:context|ctx|seq\w*|\bs(?= ?=))(?:[ _](?:len\w*|window|size))?≈#",
    ],
    "steps": [r"#~(?:training |optimizer )?(?:steps|iterations)\b"],
    "failures": [r"# (?:\w+ ){0,2}?(?:failures|interruptions|crashes|stops)\b"],
    "local_rank": [r"local (?:rank|index|gpu|id)≈#"],
    "gpus_per_node": [
        r"#x?SKIP?(?:GPUSSKIP?)?EACH ?NODES",  # 4 GPUs per node
        r"#x?SKIP(?:GPUS )?(?:each|apiece|in each|on each|inside)\b"  # 4 GPUs each, but not "each slow"
        r"(?! (?:is|has|slow|fail|with|of|achiev|at|having|gpu|rank|step|hold|send|runn))",
        r"#[ -](?:gpu|card|way)[ -]NODES",  # 4-GPU nodes
        r"NODES (?:\w+ ){1,3}#(?:-way| gpu\b)",  # the nodes are 4-way
        r"#x ?@+ NODES",  # 8x H100 nodes
        r"(?:GPUS|nproc)[ _-]?(?:per|/)[ _-]?node≈#",  # --gpus-per-node=4
        r"NODES,? (?:HAS|are|x|times|each|\*) ?#(?:x?SKIP?GPUS|(?![\w%]| (?:NODES|or|and \d)))",  # nodes of 4
        r"(?<=node)s\b[^.?]{,25} and (?:each )?have # GPUS",
        r"each (?!of)(?:1 )?HAS #x?SKIP?GPUS",
    ],
    "nodes": [
        rf"#[ -]+(?:(?!{_NOT_AN_ADJECTIVE})[a-z]+ |@+ |of (?:the|these|those|our|my|your) (?:[a-z]+ |@+ )?)?"
        r"NODES(?!(?<!s) \d+\b(?! ?(?:@|gpu|card|x)))",
        r"n?nodes ?[=:] ?#",
    ],
    "gpus": [
        r"(?<=@ )(?:out )?of #(?=[,.?]| (?:at|and|in|on|is)\b|$)(?=.*\bnode)",  # rank 250 of 256
        r"world size≈#",
        r"world (?:of|is) #",
        r"\b(?:ws|n|gpus) ?[=:] ?#",
        r"# of (?:them|those|these)\b",
        r"(?:(?<=straggler )|(?<=slow ))(?:among|out of|in) #(?=[,.?]|$)",
        r"# ?x(?= ?@)",  # 16 x 80 GB
        r"#[ -]ways?\b|#-rank\b",
        r"#x?(?:SKIP(?:more |total |identical |such |of (?:the|these|those|our) )?)?GPUS(?! \d+\b(?! ?@))",
    ],
    "node": [r"\bnode (?:number |index |no\.? |id |\x23)?#"],
}

_SHARDING = r"(?:shard|partition|split)\w*"
_OPTIMIZER = r"(?:the )?optimizer(?: states?)?"
NAMES = {
    "precision": {
        "bf16": r"bf(?:loat)?~16",
        "fp16": r"(?:fp|float|f)~16|half[ -]prec\w*|(?<=in )half",
        "fp8": r"(?:fp|float)~8",
        "fp32": r"(?:fp|float|f)~32|(?:full|single)[ -]prec\w*|32 bits?",
        "fp64": r"(?:fp|float)~64|double[ -]prec\w*|64 bits?",
        "int8": r"int~8|q8",
        "int4": r"int~4|nf4|q4",
        "fp4": r"fp~4",
        "16-bit": r"16 bits?",
        "8-bit": r"8 bits?",
        "4-bit": r"4 bits?",
    },
    "scheme": {
        "reduce-scatter + all-gather": r"reduce-scatter,? (?:\+|plus|followed by|(?:and )?then) (?:an |1 )?all-gather",
        "HSDP": r"hsdp|hybrid[ _-]shard\w*(?: fsdp| data[ -]parallel\w*)?|fsdp (?:with )?hybrid\w*",
        "ZeRO-1": (
            rf"zero-1|(?<!pipeline )stage 1|only {_OPTIMIZER}(?=.*{_SHARDING})"
            rf"|{_SHARDING} (?:only|just) {_OPTIMIZER}(?! (?:states? )?and)"
        ),
        "ZeRO-2": (
            rf"zero-2|(?<!pipeline )stage 2|shard_grad_op|{_SHARDING} (?:both |only )?"
            rf"(?:{_OPTIMIZER} and (?:the )?gradients|(?:the )?gradients and {_OPTIMIZER})(?! and)"
        ),
        "ZeRO-3": r"zero-3|(?<!pipeline )stage 3|shard\w* everything|everything (?:is )?sharded",
        "FSDP": r"fsdp2?|full[y_ -]+shard\w*(?: data[ -]parallel\w*)?",
        "DDP": r"ddp|zero-0|(?:distributed ?)?data[ -]?parallel\w*(?! (?:degree|size))",
        "all-reduce": r"all-reduce",
        "reduce-scatter": r"reduce-scatter",
        "all-gather": r"all-gather",
        "broadcast": r"broadcast\w*",
    },
}

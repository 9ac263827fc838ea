import evaluate
from datasets import load_dataset


def score(ask):
    """`ask(images, text)` is your harness's call to the model."""
    rows = load_dataset("agentvqa", "web", split="test", demo=True, coordinates="unit-xy")
    replies = [ask(row["images"], row["prompt"]) for row in rows]
    metric = evaluate.load("agentvqa_letter")
    return metric.compute(predictions=replies, references=rows)

"""Generated product reviews, as word counts: text to practise on, with no download."""

from dataclasses import dataclass

import numpy as np
import scipy.sparse as sp
from sklearn.feature_extraction.text import CountVectorizer

from ..base import monitor
from ..base.arrays import Array

VERDICTS = ("unhappy", "happy")
OPINIONS = (  # for each verdict, the commonest first
    "poor, broken, awful, flimsy, disappointing, faulty, useless, noisy, overpriced, clumsy, "
    "scratched, unreliable, ugly, leaky, awkward, shoddy, dreadful, fragile, wobbly, worthless",
    "great, excellent, perfect, sturdy, lovely, reliable, handy, quiet, superb, elegant, "
    "smooth, brilliant, solid, comfortable, neat, splendid, flawless, robust, charming, ideal",
)
WORDS = {
    "thing": "kettle, lamp, chair, radio, blender, tent, printer, backpack, toaster, clock, fan, "
    "camera, desk, heater, drill, umbrella, speaker, suitcase, mirror, keyboard",
    "part": "handle, lid, cable, switch, finish, stand, cover, button, frame, strap, screen, hinge",
    "person": "mother, son, neighbour, sister, uncle, friend, daughter, colleague, father, aunt",
    "place": "kitchen, office, garden, bedroom, garage, car, attic, hall, workshop, cellar",
    "day": "Monday, Tuesday, Wednesday, Thursday, Friday, Saturday, Sunday",
}
OPINION_SENTENCES = (
    "The {thing} is {opinion}.",
    "Its {part} seems {opinion}.",
    "My {person} calls it {opinion}.",
    "Overall it is {opinion}.",
)
OTHER_SENTENCES = (
    "It came on {day}.",
    "I bought the {thing} for my {person}.",
    "We keep it in the {place}.",
    "It replaces an old {thing}.",
    "I looked at the {part} on {day}.",
)
AGREEING = 0.85  # the share of a review's opinions that go with its verdict; few are all one way


@dataclass(frozen=True, eq=False)
class Reviews:
    """`counts` has a row for each text and a column for each word. `y` indexes `VERDICTS`."""

    texts: list[str]
    words: list[str]
    counts: sp.csr_matrix
    y: Array


def _one_of(words: str, rng: np.random.Generator) -> str:
    """As in real text, a word's frequency falls with its rank."""
    choices = words.split(", ")
    odds = 1 / np.arange(1, len(choices) + 1)
    return choices[rng.choice(len(choices), p=odds / odds.sum())]


def _review(verdict: int, rng: np.random.Generator) -> str:
    monitor.checkpoint()
    forms = [
        *rng.choice(OPINION_SENTENCES, rng.integers(2, 5), replace=False),
        *rng.choice(OTHER_SENTENCES, rng.integers(1, 4), replace=False),
    ]
    nouns = {kind: _one_of(words, rng) for kind, words in WORDS.items()}
    sentences = []
    for form in rng.permutation(forms):
        mood = verdict if rng.random() < AGREEING else 1 - verdict
        sentences.append(form.format(opinion=_one_of(OPINIONS[mood], rng), **nouns))
    return " ".join(sentences)


def reviews(rows: int, seed: int = 0) -> Reviews:
    """So many reviews, half of them happy."""
    rng = np.random.default_rng(seed)
    y = rng.permutation(rows) % 2
    texts = [_review(verdict, rng) for verdict in y]
    counter = CountVectorizer(dtype=np.float64)
    counts = counter.fit_transform(texts)
    return Reviews(texts, list(counter.get_feature_names_out()), counts, y)
